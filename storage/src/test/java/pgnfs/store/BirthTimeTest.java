package pgnfs.store;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Instant;
import org.junit.jupiter.api.Test;
import pgnfs.fs.AttributeUpdate;
import pgnfs.fs.Caller;
import pgnfs.fs.InodeId;
import pgnfs.testing.AsRoot;
import pgnfs.testing.Tables;
import pgnfs.testing.TestStorage;

class BirthTimeTest {
  @Test
  void everyWayOfCommittingStoresIt() {
    try (TestStorage storage = TestStorage.start();
        var tables = new Tables(storage.database())) {
      var root = new AsRoot(storage.data());
      InodeId file = root.create("file");
      String stored = "SELECT birth_time FROM inode WHERE id = " + file.number();

      root.fs().setAttributes(Caller.ROOT, file, bornAt(1));
      assertThat(tables.applied().number(stored)).as("by the journal").isEqualTo(1);

      tables.run("BEGIN; SELECT pgnfs.write_file('data', '/other', 'text')");
      root.fs().setAttributes(Caller.ROOT, file, bornAt(2));
      assertThat(tables.number(stored)).as("by a direct commit").isEqualTo(2);
      tables.run("COMMIT");

      tables.run("SELECT pgnfs.create_snapshot('data', 'before')");
      tables.run("SELECT pgnfs.sync('data')");
      root.fs().setAttributes(Caller.ROOT, file, bornAt(3));
      assertThat(tables.applied().number(stored)).as("with history").isEqualTo(3);
    }
  }

  private static AttributeUpdate bornAt(long nanos) {
    return AttributeUpdate.NONE.withBirthTime(Instant.EPOCH.plusNanos(nanos));
  }
}
