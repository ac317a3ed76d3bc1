package pgnfs.transfer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import java.io.IOException;
import org.junit.jupiter.api.Test;
import pgnfs.base.UserError;
import pgnfs.testing.Eventually;
import pgnfs.testing.SmallDisk;

class FullDiskImportIT extends TransferFixture {
  @Test
  void importStopsBeforeTheDiskIsFullAndUsesTheRoomOfRemovedFiles() throws IOException {
    assumeFalse(database.isDistributed(), "The workers of Citus have disks of their own.");
    sh(
        """
        mkdir first second; head -c 9M /dev/urandom >first/old; head -c 9M /dev/urandom >second/new
        mkdir later; head -c 1M /dev/urandom >later/kept""");
    importFrom("first");
    importFrom("later");
    database.reserve().fill();
    var disk = new SmallDisk(tables, 4 << 20);
    database.reserve().measureBy(disk);

    assertThatThrownBy(() -> importFrom("second"))
        .isInstanceOf(UserError.class)
        .hasMessageContaining("disk is full");
    assertThat(disk.bytes()).isPositive();

    tables.run("SELECT pgnfs.remove('data', 'old')");
    tables.run("SELECT pgnfs.sync('data')");
    Eventually.await("it is gone", () -> tables.number("SELECT count(*) FROM extent") == 1);
    importFrom("second");
    exportTo("out");
    sh("cmp second/new out/new; cmp later/kept out/kept");
    assertThat(disk.bytes()).isPositive();
  }

  @Test
  void exceededQuotaIsNotTakenForAFullDisk() throws IOException {
    sh("mkdir in; echo text >in/file");
    tables.run(
        "SELECT set_policy(volume_for('data', true), 1, NULL, NULL, NULL, NULL, NULL, NULL, NULL, now_nanos())");

    assertThatThrownBy(() -> importFrom("in")).hasMessageContaining("volume data is full");

    assertThat(database.reserve().hasRoomFor(0)).isTrue();
  }
}
