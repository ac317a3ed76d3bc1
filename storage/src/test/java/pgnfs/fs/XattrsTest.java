package pgnfs.fs;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;
import pgnfs.base.Bytes;
import pgnfs.testing.AsRoot;

class XattrsTest extends OnFreshVolume {
  private static final Bytes LONGEST = AsRoot.noise(1, FileSystem.MAX_XATTR_VALUE);

  @Test
  void nameHasOneTo250BytesAndNoZero() {
    assertThat(XattrName.of("n".repeat(250)).bytes().length()).isEqualTo(250);
    assertRefused(FsError.NAME_TOO_LONG, () -> XattrName.of("n".repeat(251)));
    assertRefused(FsError.INVALID, () -> XattrName.of(""));
    assertRefused(FsError.INVALID, () -> XattrName.of("a\0b"));
  }

  @Test
  void valueThatIsTooLongLeavesTheOldOne() {
    InodeId file = file(top, A, 0644);
    set(file, "a", LONGEST);

    assertRefused(
        FsError.XATTR_TOO_BIG, () -> set(file, "a", AsRoot.noise(2, LONGEST.length() + 1)));

    restart();
    assertThat(fs.xattr(OWNER, file, XattrName.of("a"))).isEqualTo(LONGEST);
  }

  @Test
  void fileWithTheMostXattrsTakesANewValueButNoNewName() {
    InodeId file = file(top, A, 0644);
    for (int i = 0; i < FileSystem.MAX_XATTRS; i++) {
      set(file, "n" + i, Bytes.EMPTY);
    }
    restart();

    assertRefused(FsError.XATTR_TOO_BIG, () -> set(file, "more", Bytes.EMPTY));
    set(file, "n0", LONGEST);
    fs.removeXattr(OWNER, file, XattrName.of("n1"));
    set(file, "more", Bytes.EMPTY);
    assertThat(fs.xattrNames(OWNER, file)).hasSize(FileSystem.MAX_XATTRS).isSorted();
  }

  @Test
  void fileTakesAThousandShortNames() {
    InodeId file = file(top, A, 0644);
    for (int i = 0; i < 1000; i++) {
      set(file, "label-" + i, Bytes.utf8("text"));
    }

    assertThat(fs.xattrNames(OWNER, file)).hasSize(1000);
  }

  @Test
  void namesStayWithinWhatLinuxCanList() {
    InodeId file = file(top, A, 0644);
    for (int i = 0; i < 254; i++) {
      set(file, "%0250d".formatted(i), Bytes.EMPTY);
    }
    set(file, "n".repeat(243), Bytes.EMPTY);

    assertRefused(FsError.XATTR_TOO_BIG, () -> set(file, "ab", Bytes.EMPTY));
    set(file, "a", Bytes.EMPTY);
  }

  @Test
  void namesCountTowardsTheTotal() {
    InodeId file = file(top, A, 0644);
    List.of("a", "b", "c").forEach(name -> set(file, name, LONGEST));
    int room = FileSystem.MAX_XATTR_TOTAL - 3 * (1 + LONGEST.length());

    assertRefused(FsError.XATTR_TOO_BIG, () -> set(file, "d", LONGEST.slice(0, room)));
    set(file, "d", LONGEST.slice(0, room - 1));
    assertRefused(FsError.XATTR_TOO_BIG, () -> set(file, "e", Bytes.EMPTY));
  }

  @Test
  void noRowIsLeftOnceItsFileIsGone() {
    set(file(top, A, 0644), "removed", LONGEST);
    set(directory(top, B, 0755), "removed", Bytes.EMPTY);
    set(file(top, C, 0644), "replaced", Bytes.EMPTY);
    restart();
    assertThat(rows("xattr")).isEqualTo(3);

    fs.remove(ROOT, top, A, Removal.FILE);
    fs.remove(ROOT, top, B, Removal.DIRECTORY);
    file(top, A, 0644);
    fs.rename(ROOT, top, A, top, C);

    assertThat(rows("xattr")).isZero();
  }

  private void set(InodeId file, String name, Bytes value) {
    fs.setXattr(OWNER, file, XattrName.of(name), value, XattrMode.EITHER);
  }
}
