package pgnfs.fs;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;
import pgnfs.base.Bytes;
import pgnfs.testing.AsRoot;

class RangesTest extends OnFreshVolume {
  private static final int MIB = 1 << 20;

  @Test
  void copyStoresNoBlobAndOutlivesItsSource() {
    InodeId source = file(top, A, 0644);
    InodeId target = file(top, B, 0644);
    Bytes data = AsRoot.noise(1, 3 * MIB);
    for (int at = 0; at < data.length(); at += MIB) {
      fs.write(OWNER, source, at, data.slice(at, MIB), Stability.STABLE);
    }
    long blobs = rows("blob");

    Copied copied = fs.copy(OWNER, at(source, 0), at(target, 12_345), data.length());

    assertThat(copied.count()).isEqualTo(data.length());
    assertThat(rows("blob")).isEqualTo(blobs);
    fs.remove(ROOT, top, A, Removal.FILE);
    restart();
    assertThat(fs.attributes(target).used()).isEqualTo(data.length());
    assertThat(new AsRoot(fs).readAll(target))
        .isEqualTo(Bytes.concat(List.of(Bytes.wrap(new byte[12_345]), data)));
  }

  @Test
  void copyOfManyFragmentsTakesSeveralCalls() {
    InodeId source = fragmented(20_000, 3, 1000);
    InodeId target = file(top, B, 0644);
    Attributes original = fs.attributes(source);

    long first = fs.copy(OWNER, at(source, 0), at(target, 0), original.size()).count();
    assertThat(first).isStrictlyBetween(0L, original.size());
    assertThat(fs.attributes(target).size()).isEqualTo(first);
    long rest = original.size() - first;
    assertThat(fs.copy(OWNER, at(source, first), at(target, first), rest).count()).isEqualTo(rest);

    restart();
    assertThat(fs.attributes(target).used()).isEqualTo(original.used()).isEqualTo(3 * 20_000);
    assertThat(new AsRoot(fs).readAll(target)).isEqualTo(new AsRoot(fs).readAll(source));
  }

  @Test
  void holeIsFoundBehindManyFragments() {
    InodeId file = fragmented(6000, 1000, 1000);
    write(OWNER, file, 6_000_001, "end");

    assertThat(fs.seek(OWNER, at(file, 1), Region.HOLE).offset()).isEqualTo(6_000_000);
  }

  @Test
  void emptyRangeBeyondTheEndAllocatesNothing() {
    Changed change = fs.allocate(OWNER, at(file(top, A, 0644), 1000), 0);

    assertThat(change.after()).isEqualTo(change.before());
  }

  @Test
  void allocatingWithinAFileDropsItsPrivileges() {
    InodeId file = file(top, A, 0644);
    write(OWNER, file, 0, "a program");
    fs.setAttributes(OWNER, file, AttributeUpdate.NONE.withMode(06777));

    assertThat(fs.allocate(ROOT, at(file, 2), 3).after().mode()).isEqualTo(06777);
    Attributes after = fs.allocate(STRANGER, at(file, 2), 3).after();

    assertThat(after.mode()).isEqualTo(0777);
    assertThat(after.size()).isEqualTo(9);
  }

  @Test
  void allocatingFillsOnlyTheHolesWithOneBlob() {
    InodeId file = fragmented(20_000, 3, 1000);
    fs.write(OWNER, file, 500, Bytes.utf8("buffered"), Stability.UNSTABLE);
    Bytes before = new AsRoot(fs).readAll(file);
    long blobs = rows("blob");

    Changed change = fs.allocate(OWNER, at(file, 0), 20_000_000);

    assertThat(change.before().used()).isEqualTo(3 * 20_000 + 8);
    assertThat(change.after().used()).isEqualTo(20_000_000);
    assertThat(rows("blob") - blobs).as("one for the write, and one for each part").isLessThan(7);
    restart();
    assertThat(new AsRoot(fs).readAll(file)).isEqualTo(before);
  }

  @Test
  void allocatingMoreThanIsFreeChangesNothing() {
    InodeId file = file(top, A, 0644);
    Attributes before = fs.attributes(file);

    AsRoot.assertRefused(
        FsError.NO_SPACE, () -> fs.allocate(OWNER, at(file, 0), 2 * fs.usage().totalBytes()));

    assertThat(fs.attributes(file)).isEqualTo(before);
  }

  /** Makes a file of equal pieces, one in each period, by doubling the first. */
  private InodeId fragmented(int pieces, int length, long period) {
    InodeId file = file(top, A, 0644);
    fs.write(OWNER, file, 0, AsRoot.noise(2, length), Stability.STABLE);
    fs.setAttributes(OWNER, file, AttributeUpdate.NONE.withSize(period));
    for (int made = 1; made < pieces; made *= 2) {
      fs.copy(OWNER, at(file, 0), at(file, made * period), Math.min(made, pieces - made) * period);
    }
    return file;
  }

  private static FileOffset at(InodeId file, long offset) {
    return new FileOffset(file, offset);
  }
}
