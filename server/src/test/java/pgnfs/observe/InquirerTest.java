package pgnfs.observe;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;
import pgnfs.db.Database;
import pgnfs.testing.TestDatabase;

/** A command that cannot put its question says why. */
class InquirerTest {
  @Test
  void readOnlyDatabaseIsNamedAsTheCause() {
    try (var created = TestDatabase.create()) {
      TestDatabase.administer(
          "ALTER DATABASE " + created.name() + " SET default_transaction_read_only = on");

      try (Database database = Database.open(created.address(), 1)) {
        assertThatThrownBy(() -> new Inquirer(database, null).locks(null))
            .hasMessageContaining("is read-only by default_transaction_read_only");
      }
    }
  }
}
