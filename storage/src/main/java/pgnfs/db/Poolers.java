package pgnfs.db;

import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import org.postgresql.PGConnection;
import pgnfs.base.UserError;
import pgnfs.db.url.DatabaseAddress;

/**
 * Finds out whether a connection has a session of its own, which settings, locks and LISTEN need.
 */
final class Poolers {
  private static final int ROUNDS = 3;

  private Poolers() {}

  /** Tells whether something between speaks for PostgreSQL, and has made up the process id. */
  static boolean isProxied(Connection connection) throws SQLException {
    return connection.unwrap(PGConnection.class).getBackendPID() != backendOf(connection);
  }

  /**
   * Refuses a pooler that lends sessions by the transaction. It sets nothing, since that would stay
   * behind for the pooler's other clients.
   */
  static void requireOwnSession(DatabaseAddress address, Connection first) throws SQLException {
    if (!isProxied(first)) {
      return;
    }
    int own = backendOf(first);
    try (Connection second = address.connect()) {
      for (int round = 0; round < ROUNDS; round++) {
        if (backendOf(first) != own || backendOf(second) == own) {
          throw new UserError(
              "The database %s is behind a pooler in transaction mode: connect to PostgreSQL itself, or use session mode."
                  .formatted(address));
        }
      }
    }
  }

  /** Uses no prepared statement, which such a pooler may not support. */
  private static int backendOf(Connection connection) throws SQLException {
    try (Statement statement = connection.createStatement();
        ResultSet row = statement.executeQuery("SELECT pg_backend_pid()")) {
      row.next();
      return row.getInt(1);
    }
  }
}
