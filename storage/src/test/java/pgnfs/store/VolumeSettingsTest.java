package pgnfs.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static pgnfs.testing.AsRoot.assertRefused;

import org.junit.jupiter.api.Test;
import pgnfs.base.Bytes;
import pgnfs.fs.FsError;
import pgnfs.fs.InodeId;
import pgnfs.fs.Stability;
import pgnfs.fs.VolumeName;
import pgnfs.testing.AsRoot;
import pgnfs.testing.Changes;
import pgnfs.testing.Tables;

class VolumeSettingsTest extends SqlFixture {
  private static final VolumeName DATA = new VolumeName("data");

  @Test
  void readOnlyVolumeRefusesEveryWriterButStoresWhatItHadAccepted() {
    InodeId file = root.create("file");
    root.write(file, 0, Bytes.utf8("accepted"), Stability.UNSTABLE);
    try (var open = new Tables(storage.database())) {
      open.run("BEGIN; SELECT pgnfs.write_file('data', 'late', 'x')");
      admin.set(Changes.readOnly(true));
      assertThat(open.failureOf("COMMIT")).isEqualTo("55000");
    }
    assertRefused(FsError.READ_ONLY, () -> root.create("new"));
    assertRefused(FsError.READ_ONLY, () -> root.chmod(file, 0));
    assertRefused(
        FsError.READ_ONLY, () -> root.write(file, 0, Bytes.utf8("x"), Stability.UNSTABLE));
    assertState("55000", () -> call("remove", "'file'"));
    assertThatThrownBy(() -> new OutsideWriter(storage.pool(), DATA))
        .hasMessage("Volume data is read-only.");
    root.fs().commit(file);
    call("create_snapshot", "'frozen'");
    assertThatThrownBy(() -> admin.restore("frozen", Bytes.EMPTY, () -> {}))
        .hasMessage("Volume data is read-only.");
    assertThat(
            sql.text(
                "SELECT convert_from(pgnfs.read_file(volume, 'file'), 'UTF8') || writable FROM pgnfs.volumes()"))
        .isEqualTo("acceptedfalse");

    admin.set(Changes.readOnly(false));
    root.create("new");
  }

  @Test
  void renamedVolumeKeepsItsHandlesAndItsBufferedWrites() {
    InodeId file = root.create("file");
    root.write(file, 0, Bytes.utf8("buffered"), Stability.UNSTABLE);
    var moved = new VolumeName("moved");
    storage.catalog().rename(DATA, moved);
    assertThat(root.fs().name()).isEqualTo(moved);
    assertThat(storage.volumes().find(DATA)).isEmpty();
    assertThat(new AsRoot(storage.volume("moved")).read(file, 0)).isEqualTo(Bytes.utf8("buffered"));

    storage.createVolume("data");
    assertThatThrownBy(() -> storage.catalog().rename(moved, DATA))
        .hasMessage("A volume named data exists already.");
  }
}
