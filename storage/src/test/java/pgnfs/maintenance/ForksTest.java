package pgnfs.maintenance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import pgnfs.admin.Forks;
import pgnfs.admin.VolumeChange;
import pgnfs.admin.VolumeSummary;
import pgnfs.base.Bytes;
import pgnfs.base.UserError;
import pgnfs.fs.FileSystem;
import pgnfs.fs.Hold;
import pgnfs.fs.InodeId;
import pgnfs.fs.Stability;
import pgnfs.fs.VolumeName;
import pgnfs.store.Space;
import pgnfs.testing.AsRoot;
import pgnfs.testing.Changes;
import pgnfs.testing.TestCluster;

class ForksTest extends SpaceFixture {
  private static final Bytes FIRST = AsRoot.noise(1, 2 * MIB);
  private static final Bytes SECOND = AsRoot.noise(2, MIB);
  private static final VolumeName COPY = new VolumeName("copy");

  @Test
  void forkStoresNothingAgainAndEachSideKeepsItsOwnChanges() {
    TestCluster.skipOnCitus("a fork copies contents there");
    InodeId file = put("file", FIRST);
    var copy = new AsRoot(storage.fork("copy", "data", null));
    assertThat(count("blob")).isEqualTo(2);
    assertThat(space()).isEqualTo(new Space(2 * MIB, 0, 2 * MIB));
    assertThat(storage.catalog().measure(COPY)).contains(Space.NONE);

    copy.write(file, 0, SECOND, Stability.STABLE);
    assertThat(stored(file)).isEqualTo(FIRST);
    assertThat(space().alone()).isEqualTo(MIB);
    assertThat(storage.catalog().measure(COPY).orElseThrow().alone()).isEqualTo(MIB);

    remove("file");
    reclaim();
    assertThat(space()).isEqualTo(Space.NONE);
    assertThat(storage.catalog().measure(COPY)).contains(new Space(2 * MIB, 0, 0));
    storage.active().dropCaches();
    assertThat(copy.readAll(file)).isEqualTo(Bytes.concat(List.of(SECOND, FIRST.slice(MIB, MIB))));
  }

  @Test
  void forkOutlivesItsOriginAndTakesItsBlobsWithIt() {
    InodeId file = put("file", FIRST);
    storage.fork("copy", "data", null);
    FileSystem last = storage.fork("last", "copy", null);
    storage.catalog().delete(DATA);
    storage.catalog().delete(COPY);
    storage.cleanup().reclaim();
    assertThat(count("volume")).isOne();
    assertThat(new AsRoot(last).readAll(file)).isEqualTo(FIRST);
    assertThat(storage.problems("last")).isEmpty();
    assertThat(storage.catalog().list().get(0).origin().volume()).isNull();

    storage.catalog().delete(new VolumeName("last"));
    storage.cleanup().reclaim();
    assertThat(count("blob")).isZero();
  }

  @Test
  void forkLeavesOutWhatWasRemovedButNotYetDeleted() {
    put("large", AsRoot.noise(3, 17 * MIB));
    remove("large");
    try (Hold open = fs.hold(put("open", SECOND))) {
      remove("open");
      assertThat(open.keepsRemovedFile()).isTrue();
      FileSystem copy = storage.fork("copy", "data", null);
      assertThat(copy.usage().usedFiles()).isOne();
      assertThat(count("extent WHERE volume_id = " + copy.id().value())).isZero();
      assertThat(storage.problems("copy")).isEmpty();
    }
  }

  @Test
  void forkHasItsOriginsSettingsButCanBeWritten() {
    admin.set(Changes.policy(5L * MIB, null, null, true));
    admin.set(Changes.retention(Duration.ofHours(1), Duration.ofHours(2)));
    admin.set(Changes.readOnly(true));
    new AsRoot(storage.fork("copy", "data", null)).create("new");
    VolumeSummary copy = storage.catalog().find(COPY).orElseThrow();
    assertThat(copy.policy().maxBytes()).isEqualTo(5L * MIB);
    assertThat(copy.history()).isEqualTo(Duration.ofHours(1));
    assertThat(tables.text("SELECT path FROM pgnfs.changes('copy')")).isEqualTo("/new");
  }

  @Test
  void originMayChangeAndBeSweptWhileItIsBeingForked() {
    InodeId file = put("file", FIRST);
    fork(
        (files, total) -> {
          remove("file");
          storage.cleanup().reclaim();
        });
    assertThat(new AsRoot(storage.volume("copy")).readAll(file)).isEqualTo(FIRST);
    assertThat(storage.problems("copy")).isEmpty();
  }

  @Test
  void forkThatIsCutShortLeavesNothing() {
    put("file", FIRST);
    Forks.Progress cut =
        (files, total) -> {
          assertThat(storage.catalog().find(COPY)).isEmpty();
          tables.run(
              "SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity WHERE datname = current_database() AND query ~ '^SELECT . FROM copy_batch'");
        };
    assertThatThrownBy(() -> fork(cut)).isInstanceOf(UserError.class);
    reclaim();
    assertThat(count("volume")).isOne();
    assertThat(count("inode")).isEqualTo(2);
    assertThat(count("snapshot")).isZero();
    assertThat(space()).isEqualTo(new Space(2 * MIB, 0, 0));
  }

  @Test
  void forkFailsIfItsOriginIsDeletedMeanwhile() {
    put("file", FIRST);
    assertThatThrownBy(() -> fork((files, total) -> storage.catalog().delete(DATA)))
        .hasMessage("The volume was deleted while it was being forked.");
    assertThat(storage.catalog().list()).isEmpty();
  }

  @Test
  void nameThatIsTakenIsRefusedUnlessByTheSameFork() {
    assertThatThrownBy(() -> fork((files, total) -> storage.createVolume("copy")))
        .hasMessage("A volume named copy exists already.");
    assertThatThrownBy(() -> fork((files, total) -> {}))
        .hasMessage("A volume named copy exists already.");
    storage.catalog().delete(COPY);
    assertThat(fork((files, total) -> {})).isTrue();
    assertThat(fork((files, total) -> {})).isFalse();
  }

  @Test
  void checkOfAForkReadsTheBlobsThatItBorrows() {
    put("file", Bytes.utf8("precious"));
    storage.fork("copy", "data", null);
    tables.run("UPDATE blob SET plain = 'precioux'");
    assertThat(storage.problems("copy"))
        .singleElement()
        .asString()
        .startsWith("/file: its contents are damaged");
  }

  @Test
  void blobThatOnlyAForksTailRefersToIsKept() {
    TestCluster.skipOnCitus("there is no tail");
    FileSystem copy = storage.fork("copy", "data", null);
    put("file", Bytes.utf8("bytes"));
    remove("file");
    storage.active().close();
    tables
        .applied()
        .run(
            "INSERT INTO journal (volume_id, position, keep, blob_ids) SELECT %d, 99, 0, array_agg(id) FROM blob"
                .formatted(copy.id().value()));
    String sweep = "SELECT freed FROM sweep_blobs(%d, 0)".formatted(fs.id().value());
    assertThat(tables.number(sweep)).isZero();
    tables.run("DELETE FROM journal");
    assertThat(tables.number(sweep)).isPositive();
  }

  private boolean fork(Forks.Progress progress) {
    return storage
        .forks()
        .create(COPY, new Forks.Source(DATA, null), "default", VolumeChange.NONE, progress);
  }
}
