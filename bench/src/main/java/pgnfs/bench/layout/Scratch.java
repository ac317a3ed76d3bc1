package pgnfs.bench.layout;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Properties;
import java.util.concurrent.ThreadLocalRandom;
import pgnfs.db.url.DatabaseAddress;

/** A connection with a schema of its own, which it drops in the end. */
public final class Scratch implements AutoCloseable {
  private final String schema =
      "scratch_" + Long.toHexString(ThreadLocalRandom.current().nextLong());
  private final Connection connection;

  /** Connects with those of pgnfs's own settings that bear on speed. */
  public Scratch(DatabaseAddress address) throws SQLException {
    Properties properties = address.properties();
    // Results come in binary only once a statement is prepared on the server.
    properties.setProperty("prepareThreshold", "1");
    connection = DriverManager.getConnection(address.jdbcUrl(), properties);
    execute(
        """
        CREATE SCHEMA %1$s;
        SET search_path = %1$s;
        SET plan_cache_mode = force_generic_plan;
        SET enable_seqscan = off;
        SET enable_bitmapscan = off"""
            .formatted(schema));
  }

  /** Statements that are committed together. */
  @FunctionalInterface
  interface Transaction {
    void run() throws SQLException;
  }

  PreparedStatement prepare(String statement, Object... parameters) throws SQLException {
    PreparedStatement prepared = connection.prepareStatement(statement);
    bind(prepared, parameters);
    return prepared;
  }

  static void bind(PreparedStatement statement, Object... parameters) throws SQLException {
    for (int i = 0; i < parameters.length; i++) {
      statement.setObject(i + 1, parameters[i]);
    }
  }

  void execute(String statements) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.execute(statements);
    }
  }

  void commit(Transaction transaction) throws SQLException {
    connection.setAutoCommit(false);
    transaction.run();
    connection.setAutoCommit(true); // This commits.
  }

  @Override
  public void close() throws SQLException {
    try (connection) {
      execute("DROP SCHEMA " + schema + " CASCADE");
    }
  }
}
