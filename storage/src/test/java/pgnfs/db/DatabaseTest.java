package pgnfs.db;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;
import pgnfs.testing.Eventually;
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

  @Test
  void closingBreaksOffACallAndRefusesTheNext() {
    try (TestDatabase database = TestDatabase.create()) {
      Database pool = Database.open(database.address(), 2);
      Sql.Work<Integer> closing =
          sql -> {
            sql.connection().setAutoCommit(false);
            pool.close();
            return sql.execute("SELECT");
          };
      for (Sql.Work<Integer> work : List.<Sql.Work<Integer>>of(closing, sql -> 0)) {
        assertThatExceptionOfType(DatabaseException.class)
            .isThrownBy(() -> pool.run(work))
            .returns(DatabaseException.Kind.DISCONNECTED, DatabaseException::kind)
            .satisfies(failure -> assertThat(failure.getCause()).hasNoSuppressedExceptions());
      }
      Eventually.await("its connections have ended", () -> pool.load().idle() == 0);
    }
  }
}
