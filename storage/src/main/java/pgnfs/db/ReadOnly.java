package pgnfs.db;

import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Optional;
import pgnfs.db.url.DatabaseAddress;

/** Why a database takes no changes. Both causes give the same error, and need different cures. */
public enum ReadOnly {
  REPLICA,
  /** A primary that an administrator or a provider has made so. pgnfs never overrides that. */
  SETTING;

  private static final Duration TIMEOUT = Duration.ofSeconds(5);

  /** Returns nothing if the database takes changes. */
  public static Optional<ReadOnly> of(Sql sql) throws SQLException {
    return sql.first(
        "SELECT pg_is_in_recovery() WHERE current_setting('transaction_read_only')::boolean",
        row -> row.getBoolean(1) ? REPLICA : SETTING);
  }

  /** Asks a database that has refused a change for the cause, and says it in a sentence. */
  static Optional<String> ask(DatabaseAddress address) {
    try (Connection connection = address.connect()) {
      connection.setNetworkTimeout(Runnable::run, (int) TIMEOUT.toMillis());
      return of(new Sql(connection))
          .map(cause -> "The database %s %s.".formatted(address, cause.advice()));
    } catch (SQLException e) {
      return Optional.empty();
    }
  }

  /** Returns the words that follow "The database". */
  public String words() {
    return switch (this) {
      case REPLICA -> "is read-only, as it is a replica";
      case SETTING ->
          "is read-only by default_transaction_read_only, which providers set when a disk is nearly full";
    };
  }

  private String advice() {
    return words()
        + switch (this) {
          case REPLICA -> ": connect to the primary";
          case SETTING -> ": make room, or switch that off";
        };
  }
}
