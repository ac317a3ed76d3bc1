package pgnfs.postgres;

import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.postgresql.util.PSQLException;
import org.postgresql.util.ServerErrorMessage;

/** Runs a person's SQL in one transaction, on a connection with the database's own settings. */
public final class UserQuery {
  private static final int FETCH_ROWS = 1000;

  /** A column, and how its values are written in JSON. */
  public record Column(String name, Kind kind) {}

  /** The types whose text differs from that of a string. */
  public enum Kind {
    TEXT,
    NUMBER,
    BOOLEAN,
    JSON
  }

  /** Takes one result. A row has each value as PostgreSQL writes it, or null. */
  public interface Sink {
    void begin(List<Column> columns);

    void row(List<@Nullable String> values);

    void end();
  }

  private UserQuery() {}

  /**
   * Runs one or more statements, and commits if all succeed.
   *
   * @return whether they changed the database
   */
  public static boolean run(DatabaseAddress address, String statements, Sink sink) {
    try (Connection connection = address.connect()) {
      connection.setAutoCommit(false);
      try (Statement statement = connection.createStatement()) {
        statement.setEscapeProcessing(false);
        statement.setFetchSize(FETCH_ROWS);
        for (boolean hasRows = statement.execute(statements);
            hasRows || statement.getUpdateCount() >= 0;
            hasRows = statement.getMoreResults()) {
          if (hasRows) {
            deliver(statement.getResultSet(), sink);
          }
        }
        boolean wrote =
            new Sql(connection)
                .one(
                    "SELECT pg_current_xact_id_if_assigned() IS NOT NULL",
                    row -> row.getBoolean(1));
        connection.commit();
        return wrote;
      } catch (PSQLException e) {
        ServerErrorMessage report = e.getServerErrorMessage();
        if (report == null) {
          throw e;
        }
        throw new SetupException(
            "The query failed: %s (SQLSTATE %s).".formatted(report.getMessage(), e.getSQLState()));
      }
    } catch (SQLException e) {
      throw SetupException.explain(address, e);
    }
  }

  private static void deliver(ResultSet rows, Sink sink) throws SQLException {
    ResultSetMetaData shape = rows.getMetaData();
    if (shape.getColumnCount() == 1 && shape.getColumnTypeName(1).equals("void")) {
      rows.setFetchSize(0);
      while (rows.next()) {
        rows.getString(1); // Each call runs only when its row is fetched.
      }
      return;
    }
    List<Column> columns = new ArrayList<>();
    for (int i = 1; i <= shape.getColumnCount(); i++) {
      columns.add(new Column(shape.getColumnLabel(i), kindOf(shape.getColumnTypeName(i))));
    }
    sink.begin(columns);
    while (rows.next()) {
      List<@Nullable String> values = new ArrayList<>();
      for (int i = 1; i <= columns.size(); i++) {
        values.add(rows.getString(i));
      }
      sink.row(values);
    }
    sink.end();
  }

  private static Kind kindOf(String type) {
    return switch (type) {
      case "int2", "int4", "int8", "serial", "bigserial", "numeric", "float4", "float8" ->
          Kind.NUMBER;
      case "bool" -> Kind.BOOLEAN;
      case "json", "jsonb" -> Kind.JSON;
      default -> Kind.TEXT;
    };
  }
}
