package pgnfs.db;

import com.google.common.base.Joiner;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.postgresql.util.PSQLException;
import org.postgresql.util.ServerErrorMessage;
import pgnfs.base.UserError;
import pgnfs.db.url.DatabaseAddress;

/** Runs a person's SQL in one transaction, on a connection with the database's own settings. */
public final class UserQuery {
  private static final int FETCH_ROWS = 1000;
  private static final Pattern SECOND_STATEMENT = Pattern.compile(";\\s*\\S");

  /** The setting is on once the statements have committed the transaction themselves. */
  private static final String WATCH = "SET pgnfs.committed = on; SET LOCAL pgnfs.committed = off";

  private static final String HAS_COMMITTED =
      "SELECT current_setting('pgnfs.committed', true) = 'on'";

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
   * Runs one or more statements, and commits if all succeed. One that cannot run in a transaction,
   * such as VACUUM, must come alone.
   *
   * @return whether they changed the database in that transaction, or committed it themselves
   */
  public static boolean run(
      DatabaseAddress address, String statements, Sink sink, Consumer<String> notices) {
    try (Connection connection = address.connect()) {
      address.applyVariables(connection);
      try {
        return inTransaction(connection, statements, sink, notices);
      } catch (PSQLException e) {
        if (connection.isClosed()) {
          throw e;
        }
        connection.rollback();
        if (new Sql(connection).isTrue(HAS_COMMITTED)) {
          throw new UserError(
              explain(address, e).getMessage() + " What came before its own COMMIT stays.");
        }
        if (SqlState.of(e) != SqlState.NOT_IN_TRANSACTION
            || SECOND_STATEMENT.matcher(statements).find()) {
          throw e;
        }
        connection.setAutoCommit(true);
        execute(connection, statements, sink, notices);
        return false;
      }
    } catch (SQLException e) {
      throw explain(address, e);
    }
  }

  private static boolean inTransaction(
      Connection connection, String statements, Sink sink, Consumer<String> notices)
      throws SQLException {
    connection.setAutoCommit(false);
    var sql = new Sql(connection);
    sql.execute(WATCH);
    execute(connection, statements, sink, notices);
    boolean wrote = sql.isTrue(HAS_COMMITTED + " OR pg_current_xact_id_if_assigned() IS NOT NULL");
    connection.commit();
    return wrote;
  }

  private static void execute(
      Connection connection, String statements, Sink sink, Consumer<String> notices)
      throws SQLException {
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
      for (SQLWarning notice = statement.getWarnings();
          notice != null;
          notice = notice.getNextWarning()) {
        // A script's own BEGIN draws this one.
        if (SqlState.of(notice) != SqlState.NOT_IN_TRANSACTION) {
          notices.accept(String.valueOf(notice.getMessage()));
        }
      }
    }
  }

  private static UserError explain(DatabaseAddress address, SQLException failure) {
    ServerErrorMessage report =
        failure instanceof PSQLException e ? e.getServerErrorMessage() : null;
    if (report != null) {
      // The statements themselves may have asked for a transaction that only reads.
      String cause =
          SqlState.of(failure) == SqlState.READ_ONLY ? ReadOnly.ask(address).orElse(null) : null;
      String first =
          "The query failed: %s (SQLSTATE %s)."
              .formatted(report.getMessage(), failure.getSQLState());
      return new UserError(
          Joiner.on(' ').skipNulls().join(first, report.getDetail(), report.getHint(), cause));
    }
    // The driver refuses nothing else of what the server accepts.
    return SqlState.of(failure) == SqlState.NOT_SUPPORTED
        ? new UserError("COPY from or to the client needs psql: use a SELECT with --csv.")
        : SqlState.explain(address, failure);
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
