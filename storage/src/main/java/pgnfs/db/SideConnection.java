package pgnfs.db;

import com.google.common.base.Stopwatch;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * A connection beside the pool, for asking why the pool's are all stuck. It opens at its first use,
 * and waits for no lock. For one thread.
 */
public final class SideConnection implements Sql.Runner, AutoCloseable {
  private static final Duration IDLE = Duration.ofSeconds(10);
  private static final Duration SILENCE = Duration.ofSeconds(30);

  private final Database database;
  private final Stopwatch sinceUse = Stopwatch.createStarted();
  private @Nullable Connection connection;

  public SideConnection(Database database) {
    this.database = database;
  }

  @Override
  public <T> T run(Sql.Work<T> work) {
    try {
      if (connection == null) {
        connection =
            SessionSettings.connect(
                database.address(), database.isDistributed(), "SET lock_timeout = '100ms'");
        connection.setNetworkTimeout(Runnable::run, (int) SILENCE.toMillis());
      }
      return work.run(new Sql(connection));
    } catch (SQLException e) {
      var failure = new DatabaseException(e);
      if (failure.kind() != DatabaseException.Kind.LOCKED) {
        close();
      }
      throw failure;
    } finally {
      sinceUse.reset().start();
    }
  }

  public boolean isDistributed() {
    return database.isDistributed();
  }

  public void closeIfIdle() {
    if (sinceUse.elapsed().compareTo(IDLE) > 0) {
      close();
    }
  }

  /** The next use opens another. */
  @Override
  public void close() {
    try (Connection last = connection) {
      connection = null;
    } catch (SQLException e) {
      LoggerFactory.getLogger(SideConnection.class).debug("A connection had ended already.", e);
    }
  }
}
