package pgnfs.testing;

import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import pgnfs.db.url.DatabaseAddress;

/** A connection of a test's own to the private tables. */
public final class Tables implements AutoCloseable {
  private final DatabaseAddress address;
  private final Connection connection;

  public Tables(TestDatabase database) {
    this(database.address());
  }

  public Tables(DatabaseAddress address) {
    this.address = address;
    try {
      connection = address.connect();
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    }
    run("SET search_path = pgnfs_store, public");
  }

  /**
   * Returns this once the tables have all that was answered, so that a test can read or damage it.
   */
  public Tables applied() {
    try (var own = new Tables(address)) {
      own.run("SELECT apply_journal(id) FROM all_volumes()");
    }
    return this;
  }

  /** Returns the column that names the volume of a row, in a volume that is no fork. */
  public static String keyOf(String table) {
    return table.equals("blob") ? "pool_id" : "volume_id";
  }

  public void run(String statements) {
    try (Statement statement = connection.createStatement()) {
      statement.execute(statements);
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    }
  }

  /** Runs statements, and returns the SQLSTATE of their failure, or "none". */
  public String failureOf(String statements) {
    try (Statement statement = connection.createStatement()) {
      statement.execute(statements);
      return "none";
    } catch (SQLException e) {
      return e.getSQLState();
    }
  }

  /** Runs a query in a transaction that is rolled back, and then in one that commits. */
  public String afterARollback(String query) {
    applied().run("BEGIN; " + query + "; ROLLBACK");
    return text(query);
  }

  public long number(String query) {
    return Long.parseLong(text(query));
  }

  /** Like {@link #number}, for a query on a server's own views: it adds up those of all nodes. */
  public long total(String query) {
    String onWorkers =
        "SELECT sum(nullif(result, '')::bigint) FROM run_command_on_workers($q$%s$q$)";
    return number(query) + (TestCluster.isUsed() ? number(onWorkers.formatted(query)) : 0);
  }

  /**
   * Has each transaction that adds to the log run some statements of PL/pgSQL, where the log is.
   */
  public void onEachCommit(String statements) {
    run(
        "CREATE FUNCTION on_commit() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN %s; RETURN NULL; END $$"
            .formatted(statements));
    run("SET citus.enable_unsafe_triggers = on");
    run("CREATE TRIGGER on_commit AFTER INSERT ON log FOR EACH ROW EXECUTE FUNCTION on_commit()");
  }

  public String text(String query) {
    try (Statement statement = connection.createStatement();
        ResultSet rows = statement.executeQuery(query)) {
      rows.next();
      return rows.getString(1);
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    }
  }

  @Override
  public void close() {
    try {
      connection.close();
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    }
  }
}
