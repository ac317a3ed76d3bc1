package pgnfs.db;

import java.io.IOException;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.sql.Types;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.postgresql.util.ByteStreamWriter;
import pgnfs.base.Bytes;
import pgnfs.base.Wait;

/** Runs statements on one connection, in autocommit. A thread that has one waits for those. */
public record Sql(Connection connection) implements Wait {
  private static final int FETCHED_ROWS = 10_000;

  /** Reads the current row. */
  public interface RowReader<T> {
    T read(ResultSet row) throws SQLException;
  }

  /** Does something with a connection. */
  public interface Work<T> {
    T run(Sql sql) throws SQLException;
  }

  /** Finds a connection for work, and fails with a {@link DatabaseException}. */
  public interface Runner {
    <T> T run(Work<T> work);
  }

  /**
   * A null in a place that at other times has such a value. With a null of no type, the driver
   * would prepare the statement anew at each change between the two.
   */
  public enum Null {
    BYTES
  }

  /** One value of type bytea, which is sent straight from the arrays of its parts. */
  public record Joined(List<Bytes> parts) implements ByteStreamWriter {
    @Override
    public int getLength() {
      return parts.stream().mapToInt(Bytes::length).sum();
    }

    @Override
    public void writeTo(ByteStreamTarget target) throws IOException {
      for (Bytes part : parts) {
        part.writeTo(target.getOutputStream());
      }
    }
  }

  public <T> List<T> list(String query, RowReader<T> reader, @Nullable Object... values)
      throws SQLException {
    try (PreparedStatement statement = connection.prepareStatement(query)) {
      bind(statement, values);
      try (ResultSet rows = statement.executeQuery()) {
        List<T> result = new ArrayList<>();
        while (rows.next()) {
          result.add(reader.read(rows));
        }
        return result;
      }
    }
  }

  /**
   * Hands over a query's rows, and returns their number. In a transaction, few are held at once.
   */
  public <T> long each(
      String query, RowReader<T> reader, Consumer<T> sink, @Nullable Object... values)
      throws SQLException {
    try (PreparedStatement statement = connection.prepareStatement(query)) {
      bind(statement, values);
      statement.setFetchSize(FETCHED_ROWS);
      try (ResultSet rows = statement.executeQuery()) {
        long count = 0;
        for (; rows.next(); count++) {
          sink.accept(reader.read(rows));
        }
        return count;
      }
    }
  }

  public <T> Optional<T> first(String query, RowReader<T> reader, @Nullable Object... values)
      throws SQLException {
    return list(query, reader, values).stream().findFirst();
  }

  /** Runs a query that always gives a row. */
  public <T> T one(String query, RowReader<T> reader, @Nullable Object... values)
      throws SQLException {
    return list(query, reader, values).get(0);
  }

  /** Runs a query that always gives one boolean. */
  public boolean isTrue(String query, @Nullable Object... values) throws SQLException {
    return one(query, row -> row.getBoolean(1), values);
  }

  /** Runs a query that always gives one number. */
  public long number(String query, @Nullable Object... values) throws SQLException {
    return one(query, row -> row.getLong(1), values);
  }

  /** Runs any statement, and returns the number of rows that it changed. */
  public int execute(String command, @Nullable Object... values) throws SQLException {
    try (PreparedStatement statement = connection.prepareStatement(command)) {
      bind(statement, values);
      statement.execute();
      return statement.getUpdateCount();
    }
  }

  /** Runs statements that have no parameters, exactly as they are written. */
  public void script(String statements) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.setEscapeProcessing(false);
      statement.execute(statements);
    }
  }

  /** Text is sent with no type, so that the database can read it as a row or an array. */
  private static void bind(PreparedStatement statement, @Nullable Object[] values)
      throws SQLException {
    for (int i = 0; i < values.length; i++) {
      if (values[i] instanceof String text) {
        statement.setObject(i + 1, text, Types.OTHER);
      } else if (values[i] instanceof Bytes bytes) {
        statement.setObject(i + 1, new Joined(List.of(bytes)));
      } else if (values[i] == Null.BYTES) {
        statement.setNull(i + 1, Types.BINARY);
      } else if (values[i] == null) {
        statement.setNull(i + 1, Types.OTHER);
      } else {
        statement.setObject(i + 1, values[i]);
      }
    }
  }
}
