package pgnfs.maintenance;

import static org.assertj.core.api.Assertions.assertThat;
import static pgnfs.testing.AsRoot.assertRefused;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import pgnfs.fs.AttributeUpdate;
import pgnfs.fs.Caller;
import pgnfs.fs.FsError;
import pgnfs.fs.InodeId;
import pgnfs.fs.Stability;
import pgnfs.fs.XattrMode;
import pgnfs.fs.XattrName;
import pgnfs.store.Space;
import pgnfs.testing.AsRoot;
import pgnfs.testing.Changes;

class HistorySizeTest extends SpaceFixture {
  private final InodeId file = root.create("file");
  private final List<Instant> written = new ArrayList<>();

  @BeforeEach
  void keepHistory() {
    admin.set(Changes.retention(Duration.ofDays(1), null));
  }

  @Test
  void windowIsShortenedToTheVolumesSize() {
    admin.set(Changes.policy(7L * MIB / 2, null, null, null));
    overwrite(10);
    reclaim();
    assertThat(space()).isEqualTo(new Space(4 * MIB, 3 * MIB, 0));
    assertThat(storage.catalog().find(DATA).orElseThrow().historyStart()).isEqualTo(written.get(6));
    assertThat(stored(inSnapshot("@" + written.get(6), "file"))).isEqualTo(AsRoot.noise(6, MIB));
    assertRefused(FsError.NOT_FOUND, () -> inSnapshot("@" + written.get(5), "file"));
  }

  @Test
  void limitThatIsSetLaterCountsTheHistoryThatIsThereAndSparesSnapshots() {
    admin.set(Changes.policy(2L * MIB, null, null, null));
    admin.set(Changes.historySize(0));
    overwrite(10);
    admin.create("early", "@" + written.get(1));
    reclaim();
    assertThat(space().held()).isEqualTo(9 * MIB);

    admin.set(Changes.historySize(5L * MIB / 2));
    reclaim();
    assertThat(space().held()).isEqualTo(3 * MIB);
    assertThat(stored(inSnapshot("early", "file"))).isEqualTo(AsRoot.noise(1, MIB));
  }

  @Test
  void smallWritesIntoALargeExtentCountAsSmall() {
    admin.set(Changes.historySize(MIB));
    overwrite(1);
    for (int i = 0; i < 20; i++) {
      clock.tick();
      root.write(file, 10_000L * i, AsRoot.noise(i, 100), Stability.STABLE);
    }
    storage.cleanup().reclaim();
    assertThat(stored(inSnapshot("@" + written.get(0), "file"))).isEqualTo(AsRoot.noise(0, MIB));
  }

  @Test
  void blobsThatAFileKeepsAByteOfCountForTheRest() {
    admin.set(Changes.historySize(3 * MIB));
    for (int i = 0; i < 10; i++) {
      clock.tick();
      fs.setAttributes(
          Caller.ROOT, put("cut" + i, AsRoot.noise(i, MIB)), AttributeUpdate.NONE.withSize(1));
    }
    // A file is rewritten once its cut has left the window, and its old extent must then leave it
    // too.
    for (int pass = 0; pass < 4; pass++) {
      reclaim();
    }
    assertThat(space().stored()).isBetween(3L * MIB, 4L * MIB);
  }

  @Test
  void allThatAFullVolumeHeldCanBeRestored() {
    admin.set(Changes.policy(2L * MIB, null, null, null));
    put("all", AsRoot.noise(1, 2 * MIB));
    Instant full = clock.tick();
    clock.tick();
    remove("all");
    reclaim();
    assertThat(stored(inSnapshot("@" + full, "all"))).isEqualTo(AsRoot.noise(1, 2 * MIB));
  }

  @Test
  void rowsAloneReachTheLimit() {
    admin.set(Changes.historySize(10_000));
    for (int i = 0; i < 100; i++) {
      root.chmod(file, i);
    }
    reclaim();
    assertThat(count("inode_history")).isEqualTo(20);
  }

  @Test
  void extendedAttributesAloneReachTheLimit() {
    admin.set(Changes.historySize(100_000));
    for (int i = 0; i < 50; i++) {
      clock.tick();
      fs.setXattr(
          Caller.ROOT, file, XattrName.of("note"), AsRoot.noise(i, 30_000), XattrMode.EITHER);
    }
    reclaim();
    assertThat(count("xattr_history")).isEqualTo(3);
  }

  @Test
  void extendedAttributesCountTowardsTheSize() {
    admin.set(Changes.policy(1000L, null, null, null));
    fs.setXattr(Caller.ROOT, file, XattrName.of("note"), AsRoot.noise(1, 896), XattrMode.EITHER);
    assertThat(fs.usage().usedBytes()).isEqualTo(900);
    assertRefused(
        FsError.NO_SPACE,
        () ->
            fs.setXattr(
                Caller.ROOT, file, XattrName.of("more"), AsRoot.noise(1, 97), XattrMode.EITHER));
    assertRefused(
        FsError.NO_SPACE, () -> root.write(file, 0, AsRoot.noise(1, 101), Stability.STABLE));
    remove("file");
    assertThat(fs.usage().usedBytes()).isZero();
  }

  private void overwrite(int times) {
    for (int i = 0; i < times; i++) {
      written.add(clock.advance(Duration.ofSeconds(1)));
      root.write(file, 0, AsRoot.noise(i, MIB), Stability.STABLE);
    }
    clock.tick();
  }
}
