package pgnfs.admin;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import pgnfs.base.Bytes;
import pgnfs.fs.Attributes;
import pgnfs.fs.FileSystem;
import pgnfs.fs.FsError;
import pgnfs.fs.InodeId;
import pgnfs.fs.Stability;
import pgnfs.fs.VolumeName;
import pgnfs.testing.AsRoot;
import pgnfs.testing.Tables;
import pgnfs.testing.TestStorage;

@Timeout(120)
class CatalogTest {
  private static final VolumeName DATA = new VolumeName("data");

  @AutoClose private final TestStorage storage = TestStorage.start();
  private final Catalog catalog = storage.catalog();

  @Test
  void newVolumeIsServedAtOnceWithItsOwnerAndMode() {
    catalog.create(new VolumeName("home"), new NewVolume("default", -2, 100, 02770));

    FileSystem home = storage.volumes().find(new VolumeName("home")).orElseThrow();

    assertThat(home.attributes(home.root()))
        .extracting(Attributes::uid, Attributes::gid, Attributes::mode)
        .containsExactly(-2, 100, 02770);
  }

  @Test
  void listShowsUsage() {
    var root = new AsRoot(storage.createVolume("archive"));
    root.write(root.create("file"), 5_000_000, Bytes.utf8("text"), Stability.STABLE);

    assertThat(catalog.list())
        .extracting(each -> each.name() + " " + each.usedBytes() + " " + each.usedFiles())
        .containsExactly("archive 4 2", "data 0 1");
  }

  @Test
  void deletedVolumeIsStaleAndLeavesNoRowsButThoseOfOthers() {
    var doomed = new AsRoot(storage.data());
    var kept = new AsRoot(storage.createVolume("kept"));
    InodeId file = doomed.create("file");
    doomed.write(file, 0, Bytes.utf8("doomed"), Stability.STABLE);
    kept.write(kept.create("file"), 0, Bytes.utf8("kept"), Stability.STABLE);

    catalog.delete(DATA);

    AsRoot.assertRefused(FsError.STALE, () -> doomed.create("late"));
    AsRoot.assertRefused(FsError.STALE, () -> doomed.read(file, 0));
    assertThat(storage.volumes().find(doomed.fs().id())).isEmpty();
    storage.active().vacuum();
    try (var tables = new Tables(storage.database())) {
      for (String table : List.of("log", "inode", "entry", "extent", "blob")) {
        assertThat(
                tables.text(
                    "SELECT array_agg(DISTINCT %s) FROM %s".formatted(Tables.keyOf(table), table)))
            .isEqualTo("{" + kept.fs().id().value() + "}");
      }
    }
  }

  @Test
  void onlyTheFirstStartCreatesData() {
    catalog.delete(DATA);

    storage.restart();

    assertThat(catalog.list()).isEmpty();
  }
}
