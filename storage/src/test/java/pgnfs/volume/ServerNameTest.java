package pgnfs.volume;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import pgnfs.fs.Unavailable;
import pgnfs.fs.VolumeName;
import pgnfs.postgres.Database;
import pgnfs.postgres.NewVolume;
import pgnfs.testing.AsRoot;
import pgnfs.testing.Eventually;
import pgnfs.testing.Tables;
import pgnfs.testing.TestStorage;

@Timeout(120)
class ServerNameTest {
  private final TestStorage storage = TestStorage.start();
  private final Database database = Database.open(storage.database().address(), 2);

  @AfterEach
  void close() {
    database.close();
    storage.close();
  }

  @Test
  void secondProcessWaitsUntilTheFirstStops() {
    new AsRoot(storage.data()).create("file");
    var holder = new CompletableFuture<String>();

    var second =
        Eventually.inThread(
            () -> ActiveStorage.await(database, TestStorage.DEFAULTS, holder::complete));

    assertThat(holder.join()).contains("process " + ProcessHandle.current().pid());
    assertThat(second).isNotDone();
    storage.active().close();
    try (ActiveStorage successor = second.join()) {
      assertThat(successor.handleKey()).isEqualTo(storage.handleKey());
      assertThat(new AsRoot(successor.volumes().list().get(0)).names()).containsExactly("file");
    }
  }

  @Test
  void replacedProcessCannotCommitEvenWithinItsLease() {
    var root = new AsRoot(storage.data());
    root.create("file");
    try (var tables = new Tables(storage.database())) {
      tables.run("UPDATE server SET token = 1; SELECT claim_volume(id, server, 1, 1) FROM volume");

      assertThatThrownBy(() -> root.create("late")).isInstanceOf(Unavailable.class);
      assertThat(tables.number("SELECT count(*) FROM entry")).isEqualTo(1);
    }
  }

  @Test
  void serversWithOtherNamesRunSideBySideOnTheirOwnVolumes() throws InterruptedException {
    storage.catalog().create(new VolumeName("theirs"), NewVolume.openToAll("other"));
    StorageSettings usual = TestStorage.DEFAULTS;
    var settings =
        new StorageSettings("other", usual.durability(), usual.caches(), 0, usual.clock());

    try (var other = ActiveStorage.await(database, settings, holder -> {})) {
      assertThat(other.volumes().list())
          .extracting(fs -> fs.name().value())
          .containsExactly("theirs");
      assertThat(other.volumes().find(storage.data().id())).isEmpty();
      assertThat(storage.volumes().find(new VolumeName("theirs"))).isEmpty();
    }
  }
}
