package pgnfs.system;

import static org.assertj.core.api.Assertions.assertThat;

import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import org.postgresql.PGConnection;
import pgnfs.db.url.DatabaseAddress;

/** A program of the user's, with one connection to the database. */
final class Application implements AutoCloseable {
  private static final int PATIENCE_MILLIS = 60_000;

  private final Connection connection;

  Application(DatabaseAddress address) throws SQLException {
    connection = address.connect();
  }

  void run(String statements) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.execute(statements);
    }
  }

  /** Returns the first column of a query. */
  List<String> column(String query) throws SQLException {
    try (Statement statement = connection.createStatement();
        ResultSet rows = statement.executeQuery(query)) {
      List<String> values = new ArrayList<>();
      while (rows.next()) {
        values.add(rows.getString(1));
      }
      return values;
    }
  }

  void awaitNotification() throws SQLException {
    assertThat(connection.unwrap(PGConnection.class).getNotifications(PATIENCE_MILLIS))
        .isNotEmpty();
  }

  @Override
  public void close() throws SQLException {
    connection.close();
  }
}
