package pgnfs.csi.controller;

import static io.grpc.Status.Code.ABORTED;
import static io.grpc.Status.Code.ALREADY_EXISTS;
import static io.grpc.Status.Code.INVALID_ARGUMENT;
import static io.grpc.Status.Code.NOT_FOUND;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static pgnfs.csi.testing.Caller.MIB;
import static pgnfs.csi.testing.Caller.assertRefused;
import static pgnfs.csi.testing.Caller.claim;
import static pgnfs.csi.testing.Caller.newId;

import java.util.List;
import org.junit.jupiter.api.Test;
import pgnfs.admin.VolumeAdmin;
import pgnfs.base.Bytes;
import pgnfs.base.UserError;
import pgnfs.csi.v1.CreateSnapshotRequest;
import pgnfs.csi.v1.ListSnapshotsRequest;
import pgnfs.csi.v1.ListSnapshotsResponse;
import pgnfs.csi.v1.Snapshot;
import pgnfs.csi.v1.Volume;
import pgnfs.testing.Eventually;

/** Only one of these tests writes contents, since it measures the whole database. */
class SnapshotsTest extends ControllerFixture {
  @Test
  void snapshotsOutliveTheirClaimAndKeepOnlyTheirOwnSpace() {
    Volume volume =
        caller.create(
            named("shop", "db")
                .putParameters("history", "1d")
                .putParameters("snapshotEvery", "1d")
                .putParameters("snapshotKeep", "7d"));
    Bytes first = write(volume, "first");
    Snapshot older = caller.snapshot(volume, newId());
    remove(volume, "first");
    Bytes second = write(volume, "second");
    Snapshot newer = caller.snapshot(volume, newId());
    write(volume, "third");
    storage.admin("shop.db").create("by-hand");
    write(volume, "fourth");
    awaitStoredMebibytes(4);

    caller.delete(volume);
    caller.delete(volume);
    awaitStoredMebibytes(2);
    assertThat(volumesStartingWith("shop."))
        .singleElement()
        .asString()
        .startsWith("shop.db_deleted_");
    assertThat(storage.problems(volumesStartingWith("shop.").get(0))).isEmpty();
    assertRefused(NOT_FOUND, () -> caller.snapshot(volume, newId()));
    assertRefused(NOT_FOUND, () -> caller.create(from(volume, 10 * MIB)));
    assertThat(caller.snapshot(volume, newer.getSnapshotId())).isEqualTo(newer);

    Volume restored =
        caller.create(
            named("shop", "db").setVolumeContentSource(from(newer, 0).getVolumeContentSource()));
    assertThat(nameOf(restored)).isEqualTo("shop.db");
    assertThat(files(restored).names()).containsExactly("second");
    assertThat(read(restored, "second")).isEqualTo(second);
    files(restored).create("writable");
    caller.delete(restored);
    caller.delete(newer);
    awaitStoredMebibytes(1);

    Volume last = caller.create(from(older, older.getSizeBytes()));
    caller.delete(older);
    assertThat(volumesStartingWith("shop.")).isEmpty();
    assertRefused(NOT_FOUND, () -> caller.create(from(older, 10 * MIB)));
    storage.cleanup().reclaim();
    assertThat(read(last, "first")).isEqualTo(first);
    caller.delete(last);
    awaitStoredMebibytes(0);
  }

  @Test
  void volumeSnapshotIsNotDeletedBehindKubernetesBack() {
    Volume volume = caller.create(named("depot", "kept"));
    caller.snapshot(volume, newId());
    var admin = storage.admin("depot.kept");
    String name = admin.list().get(0).name();

    assertThatThrownBy(() -> admin.delete(name))
        .isInstanceOf(UserError.class)
        .hasMessageContaining("VolumeSnapshot");
    assertThat(admin.list()).hasSize(1);
  }

  @Test
  void idIsOfOneClaimAndCanBeUsedAgainOnceDeleted() {
    Volume one = caller.create(claim(MIB));
    Volume other = caller.create(claim(MIB));
    Snapshot snapshot = caller.snapshot(one, newId());
    files(one).create("later");
    assertThat(caller.snapshot(one, snapshot.getSnapshotId())).isEqualTo(snapshot);
    assertRefused(ALREADY_EXISTS, () -> caller.snapshot(other, snapshot.getSnapshotId()));

    caller.delete(snapshot);
    caller.delete(snapshot);
    assertThat(files(one).names()).containsExactly("later");
    assertThat(caller.snapshot(other, snapshot.getSnapshotId()).getSourceVolumeId())
        .isEqualTo(other.getVolumeId());
  }

  @Test
  void snapshotHasTheNameOfItsVolumeSnapshotIfThatIsFree() {
    Volume volume = caller.create(claim(MIB));
    var request =
        CreateSnapshotRequest.newBuilder()
            .setSourceVolumeId(volume.getVolumeId())
            .putParameters("csi.storage.k8s.io/volumesnapshot/name", "monday");
    caller.controller().createSnapshot(request.setName(newId()).build());
    caller.controller().createSnapshot(request.setName(newId()).build());
    assertThat(storage.admin(nameOf(volume)).list().stream().map(VolumeAdmin.Summary::name))
        .satisfiesExactly(
            name -> assertThat(name).isEqualTo("monday"),
            name -> assertThat(name).matches("monday_[0-9a-f]{8}"));

    request.setName(newId()).putParameters("keep", "1d");
    assertRefused(INVALID_ARGUMENT, () -> caller.controller().createSnapshot(request.build()));
  }

  @Test
  void listGoesOnAfterADeletionAndHasOnlyWhatWasAskedFor() {
    Volume volume = caller.create(claim(MIB));
    Snapshot foreign = caller.snapshot(caller.create(claim(MIB)), "b2");
    List<Snapshot> own =
        List.of("a", "b", "c").stream().map(id -> caller.snapshot(volume, id)).toList();
    storage.admin(nameOf(volume)).create("by-hand");

    var request =
        ListSnapshotsRequest.newBuilder().setSourceVolumeId(volume.getVolumeId()).setMaxEntries(2);
    ListSnapshotsResponse page = list(request);
    assertThat(snapshotsIn(page)).isEqualTo(own.subList(0, 2));
    caller.delete(own.get(1));
    page = list(request.setStartingToken(page.getNextToken()));
    assertThat(snapshotsIn(page)).containsExactly(own.get(2));
    assertThat(page.getNextToken()).isEmpty();

    assertThat(snapshotsIn(list(request.clear().setSnapshotId("b2")))).containsExactly(foreign);
    assertThat(snapshotsIn(list(request.clear().setSnapshotId("b")))).isEmpty();
    assertRefused(ABORTED, () -> list(request.clear().setStartingToken("7")));
  }

  @Test
  void snapshotsOfAVolumeThatAnAdministratorDeletedAreGone() {
    Volume volume = caller.create(claim(MIB));
    Snapshot snapshot = caller.snapshot(volume, newId());
    storage.catalog().delete(files(volume).fs().name());

    assertThat(storage.volumes().find(key(volume), null)).isEmpty();
    assertThat(
            snapshotsIn(
                list(ListSnapshotsRequest.newBuilder().setSourceVolumeId(volume.getVolumeId()))))
        .isEmpty();
    assertRefused(NOT_FOUND, () -> caller.create(from(snapshot, MIB)));
    caller.delete(snapshot);
    caller.delete(volume);
  }

  private static ListSnapshotsResponse list(ListSnapshotsRequest.Builder request) {
    return caller.controller().listSnapshots(request.build());
  }

  private static List<Snapshot> snapshotsIn(ListSnapshotsResponse page) {
    return page.getEntriesList().stream().map(ListSnapshotsResponse.Entry::getSnapshot).toList();
  }

  private static void awaitStoredMebibytes(long wanted) {
    Eventually.await(
        wanted + " MiB are stored",
        () -> {
          storage.cleanup().reclaim();
          return tables.number("SELECT coalesce(sum(length), 0) FROM blob") == wanted * MIB;
        });
  }
}
