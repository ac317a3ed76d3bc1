package pgnfs.replica;

import java.sql.SQLException;
import org.slf4j.LoggerFactory;
import pgnfs.db.Database;
import pgnfs.db.Sql;

/** A round's own session with one of its databases, whose failures name that one. */
record Link(Database database, Sql sql) implements AutoCloseable {
  static Link to(Database database) {
    try {
      return new Link(database, new Sql(database.connect()));
    } catch (SQLException e) {
      throw database.explain(e);
    }
  }

  <T> T run(Sql.Work<T> work) {
    try {
      return work.run(sql);
    } catch (SQLException e) {
      throw database.explain(e);
    }
  }

  /** A failure ends the round, and so the session with its transaction. */
  <T> T atomically(Sql.Work<T> work) {
    return run(
        session -> {
          session.connection().setAutoCommit(false);
          T result = work.run(session);
          session.connection().setAutoCommit(true);
          return result;
        });
  }

  @Override
  public void close() {
    try {
      sql.connection().close();
    } catch (SQLException e) {
      LoggerFactory.getLogger(Link.class).debug("The connection had ended already.", e);
    }
  }
}
