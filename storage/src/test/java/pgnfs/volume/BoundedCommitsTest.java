package pgnfs.volume;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import pgnfs.base.Bytes;
import pgnfs.fs.AttributeUpdate;
import pgnfs.fs.Caller;
import pgnfs.fs.Data;
import pgnfs.fs.FileOffset;
import pgnfs.fs.FileSystem;
import pgnfs.fs.InodeId;
import pgnfs.fs.Name;
import pgnfs.fs.Removal;
import pgnfs.fs.Stability;
import pgnfs.fs.XattrMode;
import pgnfs.fs.XattrName;
import pgnfs.testing.AsRoot;
import pgnfs.testing.CommitGate;
import pgnfs.testing.Tables;
import pgnfs.testing.TestStorage;

/** What one commit or one call takes is bounded, and so is what a commit leaves behind. */
@Timeout(120)
class BoundedCommitsTest {
  @AutoClose private final TestStorage storage = TestStorage.start();
  private final FileSystem fs = storage.data();
  private final AsRoot root = new AsRoot(fs);
  private final Tables tables = storage.connect();

  @Test
  void copiesOfManyExtentsDoNotAllGoInOneCommit() {
    InodeId source = fragmented(4096);
    List<Callable<?>> copies = new ArrayList<>();
    for (int i = 0; i < 4; i++) {
      var target = new FileOffset(root.create("copy" + i), 0);
      copies.add(() -> fs.copy(Caller.ROOT, new FileOffset(source, 0), target, 4096));
    }

    inOneGroup(copies);

    assertThat(tables.number("SELECT max(n) FROM (SELECT count(*) n FROM extent GROUP BY since) c"))
        .isEqualTo(2 * 4096);
  }

  @Test
  void readOfVeryManyExtentsIsShortAndTheNextGoesOn() {
    InodeId file = fragmented(16_384);
    root.write(file, 16_384, Bytes.utf8("end"), Stability.STABLE);

    Data first = fs.read(Caller.ROOT, file, 0, FileSystem.MAX_TRANSFER);

    assertThat(first.bytes().toString()).isEqualTo("x".repeat(16_384));
    assertThat(first.endOfFile()).isFalse();
    assertThat(root.read(file, 16_383).toString()).isEqualTo("xend");
  }

  @Test
  void truncateAndUnlinkInOneGroupKeepEachRowOnce() {
    InodeId file = root.create("file");
    root.write(file, 100, Bytes.utf8("text"), Stability.STABLE);
    fs.setXattr(
        Caller.ROOT, file, new XattrName(Bytes.utf8("key")), Bytes.utf8("v"), XattrMode.EITHER);
    storage.admin("data").create("before");
    tables.run("SELECT pgnfs.sync('data')");
    long fences = tables.number("SELECT count(*) FROM log WHERE origin = 'r'");

    inOneGroup(
        List.of(
            () -> fs.setAttributes(Caller.ROOT, file, AttributeUpdate.NONE.withSize(50)),
            () -> fs.remove(Caller.ROOT, fs.root(), Name.of("file"), Removal.ANY)));

    assertThat(tables.number("SELECT count(*) FROM log WHERE origin = 'r'")).isEqualTo(fences);
    assertThat(tables.applied().number("SELECT count(*) FROM extent_history")).isOne();
    assertThat(tables.number("SELECT count(*) FROM xattr_history")).isOne();
    assertThat(storage.problems("data")).isEmpty();
  }

  @Test
  void keysThatSqlTouchedGoOnceTheServerHasFollowedThem() {
    tables.run("SELECT pgnfs.write_file('data', '/f' || n, 'text') FROM generate_series(1, 20) n");
    tables.run("SELECT pgnfs.sync('data')");

    assertThat(root.names()).hasSize(20);
    assertThat(tables.number("SELECT count(*) FROM touch")).isZero();
  }

  /** Makes a file in which each byte is an extent. */
  private InodeId fragmented(int extents) {
    InodeId file = root.create("source");
    root.write(file, 0, Bytes.utf8("x"), Stability.STABLE);
    for (int size = 1; size < extents; size *= 2) {
      fs.copy(Caller.ROOT, new FileOffset(file, 0), new FileOffset(file, size), size);
    }
    return file;
  }

  private void inOneGroup(List<Callable<?>> changes) {
    var gate = new CommitGate(tables);
    List<CompletableFuture<?>> calls = new ArrayList<>();
    calls.add(gate.stall(() -> root.chmod(fs.root(), 0777)));
    changes.forEach(change -> calls.add(gate.queue(change)));
    gate.open();
    calls.forEach(CompletableFuture::join);
  }
}
