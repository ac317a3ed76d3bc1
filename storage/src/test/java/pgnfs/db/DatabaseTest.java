package pgnfs.db;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import org.junit.jupiter.api.Test;
import pgnfs.testing.Relay;
import pgnfs.testing.TestDatabase;

class DatabaseTest {
  @Test
  void poolWorksThoughItsFirstConnectionBrokeWhileItWasExamined() throws IOException {
    try (TestDatabase database = TestDatabase.create();
        var relay = new Relay(database::port)) {
      relay.loseRequest("SHOW TRANSACTION ISOLATION LEVEL");

      try (Database pool = Database.open(database.addressThrough(relay), 1)) {
        String isolation =
            pool.administer(sql -> sql.one("SHOW transaction_isolation", row -> row.getString(1)));

        assertThat(relay.losses()).isOne();
        assertThat(isolation).isEqualTo("read committed");
      }
    }
  }
}
