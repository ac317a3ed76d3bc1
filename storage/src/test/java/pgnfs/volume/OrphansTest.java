package pgnfs.volume;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import pgnfs.base.Bytes;
import pgnfs.fs.Caller;
import pgnfs.fs.Changed;
import pgnfs.fs.FsError;
import pgnfs.fs.FsException;
import pgnfs.fs.Hold;
import pgnfs.fs.InodeId;
import pgnfs.fs.Name;
import pgnfs.fs.Removal;
import pgnfs.fs.Stability;
import pgnfs.fs.XattrMode;
import pgnfs.fs.XattrName;
import pgnfs.testing.AsRoot;
import pgnfs.testing.CommitGate;
import pgnfs.testing.Eventually;
import pgnfs.testing.Tables;
import pgnfs.testing.TestStorage;

@Timeout(120)
class OrphansTest {
  private static final Bytes TEXT = Bytes.utf8("text");

  @AutoClose private final TestStorage storage = TestStorage.start();
  private final Tables tables = storage.connect();
  private AsRoot root = new AsRoot(storage.data());

  @Test
  void removedFileIsUsableWhileHeldButTakesNoNewName() {
    InodeId file = orphan("file");

    root.write(file, 4, TEXT, Stability.STABLE);

    assertThat(root.read(file, 0)).isEqualTo(Bytes.utf8("texttext"));
    assertThat(root.fs().attributes(file).links()).isZero();
    AsRoot.assertRefused(
        FsError.NOT_FOUND, () -> root.fs().link(Caller.ROOT, file, root.fs().root(), Name.of("b")));
    assertThat(root.names()).isEmpty();
  }

  @Test
  void orphanIsDeletedWithAllItsRowsAfterItsLastHold() {
    InodeId file = filled("file");
    root.fs().setXattr(Caller.ROOT, file, XattrName.of("a"), TEXT, XattrMode.CREATE);
    Hold first = root.fs().hold(file);
    Hold second = root.fs().hold(file);
    remove("file");

    first.close();
    first.close();
    awaitWholeSweep();
    assertThat(root.read(file, 0)).isEqualTo(TEXT);
    second.close();

    awaitDeletion(file);
    for (String table : List.of("orphan", "extent", "xattr")) {
      assertThat(tables.applied().number("SELECT count(*) FROM " + table)).as(table).isZero();
    }
    assertThat(root.fs().usage().usedBytes()).isZero();
  }

  @Test
  void orphansOutliveACrashUntilTheHoldOnAllEnds() {
    InodeId reclaimed = orphan("reclaimed");
    InodeId forgotten = orphan("forgotten");
    storage.crashAndRestart();
    root = new AsRoot(storage.data());
    awaitWholeSweep();

    Hold all = storage.volumes().holdAll();
    assertThat(root.read(forgotten, 0)).isEqualTo(TEXT);
    Hold again = root.fs().hold(reclaimed);
    all.close();

    awaitDeletion(forgotten);
    assertThat(root.read(reclaimed, 0)).isEqualTo(TEXT);
    again.close();
    awaitDeletion(reclaimed);
  }

  @Test
  void fileThatIsRemovedWhileAllAreHeldLastsUntilThatEnds() {
    InodeId file = filled("file");
    Hold all = storage.volumes().holdAll();

    remove("file");

    assertThat(root.read(file, 0)).isEqualTo(TEXT);
    all.close();
    awaitDeletion(file);
  }

  @Test
  void holdThatComesWhileTheRemovalCommitsIsRefused() {
    InodeId file = filled("file");
    var gate = new CommitGate(tables);
    var removal = gate.stall(() -> remove("file"));

    var hold = gate.queue(() -> root.fs().hold(file));
    gate.open();

    removal.join();
    assertThatThrownBy(hold::join)
        .cause()
        .isInstanceOfSatisfying(
            FsException.class, e -> assertThat(e.error()).isEqualTo(FsError.STALE));
  }

  @Test
  void holdThatComesWhileTheRemovalIsQueuedKeepsTheFile() {
    InodeId file = filled("file");
    InodeId other = root.create("other");
    var gate = new CommitGate(tables);
    var stalled = gate.stall(() -> root.chmod(other, 0600));
    var removal = gate.queue(() -> remove("file"));

    Hold hold = root.fs().hold(file);
    gate.open();

    CompletableFuture.allOf(stalled, removal).join();
    assertThat(root.read(file, 0)).isEqualTo(TEXT);
    hold.close();
    awaitDeletion(file);
  }

  private InodeId filled(String name) {
    InodeId file = root.create(name);
    root.write(file, 0, TEXT, Stability.STABLE);
    return file;
  }

  /** Returns a file with no name, and a hold that only a restart ends. */
  private InodeId orphan(String name) {
    InodeId file = filled(name);
    root.fs().hold(file);
    remove(name);
    return file;
  }

  private Changed remove(String name) {
    return root.fs().remove(Caller.ROOT, root.fs().root(), Name.of(name), Removal.FILE);
  }

  /** Has two sweeps delete a file each, so that the first has surely run to its end. */
  private void awaitWholeSweep() {
    for (int i = 0; i < 2; i++) {
      InodeId bait = root.create("bait");
      Hold hold = root.fs().hold(bait);
      remove("bait");
      hold.close();
      awaitDeletion(bait);
    }
  }

  private void awaitDeletion(InodeId file) {
    Eventually.await(
        "the orphan is deleted",
        () -> {
          try {
            root.fs().attributes(file);
            return false;
          } catch (FsException e) {
            return e.error() == FsError.STALE;
          }
        });
  }
}
