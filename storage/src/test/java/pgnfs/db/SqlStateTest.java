package pgnfs.db;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.sql.Connection;
import java.sql.SQLException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import pgnfs.base.UserError;
import pgnfs.db.url.DatabaseAddress;
import pgnfs.testing.TestDatabase;

class SqlStateTest {
  private final TestDatabase database = TestDatabase.createEmpty();

  @AfterEach
  void dropDatabase() {
    database.close();
  }

  @Test
  void closedPortIsUnreachable() throws IOException {
    int port;
    try (var socket = new ServerSocket(0, 1, InetAddress.getByName("127.0.0.1"))) {
      port = socket.getLocalPort();
    }
    UserError problem =
        explain(DatabaseAddress.parse("postgres://ann:secret@127.0.0.1:" + port + "/files"), "");

    assertThat(problem)
        .hasMessageStartingWith("Cannot reach the database postgres://ann@127.0.0.1:");
    assertThat(problem.isOutage()).isTrue();
  }

  @Test
  void lineBreakAfterAPasswordIsNamed() {
    String saved = database.address().properties().getProperty("password") + "\n";

    assertThat(explain(database.address().with(database.name(), database.name(), saved), ""))
        .hasMessageContaining("ends in a line break");
  }

  @Test
  void wrongPasswordIsNotWorthWaitingFor() {
    UserError problem =
        explain(database.address().with(database.name(), database.name(), "secret"), "");

    assertThat(problem).hasMessageContaining("is wrong").hasMessageNotContaining("secret");
    assertThat(problem.isOutage()).isFalse();
  }

  @Test
  void unknownDatabaseComesWithTheStatementThatMakesIt() {
    String password = database.address().properties().getProperty("password");

    assertThat(explain(database.address().with("absent", database.name(), password), ""))
        .hasMessageContaining("CREATE DATABASE \"absent\"");
  }

  @Test
  void missingPrivilegeComesWithItsGrant() {
    TestDatabase.administer(
        "REVOKE CREATE ON DATABASE " + database.name() + " FROM " + database.name());

    assertThat(explain(database.address(), "CREATE SCHEMA s"))
        .hasMessageContaining(
            "CREATE ON DATABASE \"%s\" TO \"%s\"", database.name(), database.name());
  }

  @Test
  void readOnlyDatabaseIsNamedAsSuch() {
    TestDatabase.administer(
        "ALTER DATABASE " + database.name() + " SET default_transaction_read_only = on");

    assertThat(explain(database.address(), "CREATE SCHEMA s")).hasMessageContaining("is read-only");
  }

  private static UserError explain(DatabaseAddress address, String sql) {
    return SqlState.explain(
        address,
        catchThrowableOfType(
            SQLException.class,
            () -> {
              try (Connection connection = address.connect()) {
                connection.createStatement().execute(sql);
              }
            }));
  }
}
