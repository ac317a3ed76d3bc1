package pgnfs.bench.rig;

import static com.google.common.base.Verify.verify;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** An application's connection to the database. */
public final class SqlSession implements AutoCloseable {
  private final Connection connection;

  SqlSession(Connection connection) {
    this.connection = connection;
  }

  public void run(String statement, @Nullable Object... parameters) throws SQLException {
    try (PreparedStatement prepared = prepare(statement, parameters)) {
      prepared.execute();
    }
  }

  /** Runs a query that gives a number. */
  public long number(String query, @Nullable Object... parameters) throws SQLException {
    try (PreparedStatement prepared = prepare(query, parameters);
        ResultSet row = prepared.executeQuery()) {
      verify(row.next(), "no row from %s", query);
      return row.getLong(1);
    }
  }

  /** Runs a query that gives a bytea. */
  public byte[] bytes(String query, @Nullable Object... parameters) throws SQLException {
    try (PreparedStatement prepared = prepare(query, parameters);
        ResultSet row = prepared.executeQuery()) {
      verify(row.next(), "no row from %s", query);
      return row.getBytes(1);
    }
  }

  /** The size of the database's files, without the write-ahead log. */
  public long databaseBytes() throws SQLException {
    return number("SELECT pg_database_size(current_database())");
  }

  @Override
  public void close() throws SQLException {
    connection.close();
  }

  private PreparedStatement prepare(String statement, @Nullable Object... parameters)
      throws SQLException {
    PreparedStatement prepared = connection.prepareStatement(statement);
    for (int i = 0; i < parameters.length; i++) {
      prepared.setObject(i + 1, parameters[i]);
    }
    return prepared;
  }
}
