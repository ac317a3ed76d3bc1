package pgnfs.db;

import com.google.common.base.Stopwatch;
import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import com.zaxxer.hikari.HikariPoolMXBean;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Collections;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Phaser;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import pgnfs.base.Nanos;
import pgnfs.base.UserError;
import pgnfs.base.Wait;
import pgnfs.base.WatchedThread;
import pgnfs.db.url.DatabaseAddress;

/** A pool of connections to a database whose schema is up to date. */
public final class Database implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Database.class);

  /** How long a call waits for a connection before it looks whether it should still be waiting. */
  private static final Duration CONNECTION_WAIT = Duration.ofSeconds(2);

  private final DatabaseAddress address;
  private final HikariDataSource pool;
  private final int poolSize;
  private final boolean isDistributed;
  private final boolean hasLz4;
  private final Reserve reserve = new Reserve(this);
  private final AtomicBoolean isLockedOut = new AtomicBoolean();

  /** The connections in use, each with the time since it was borrowed. */
  private final Map<Connection, Stopwatch> borrowed = new ConcurrentHashMap<>();

  /** Keeps transfers of contents from taking the connections that commits and look-ups need. */
  private final Semaphore bulk;

  /**
   * Counts the calls under way, and one more until this is closed. The last to leave closes the
   * pool, because HikariCP is not safe to close while a connection is borrowed or handed back.
   */
  private final Phaser users = new Phaser(1);

  private final AtomicBoolean isClosed = new AtomicBoolean();

  private Database(DatabaseAddress address, int poolSize, boolean isDistributed, boolean hasLz4) {
    this.hasLz4 = hasLz4;
    this.address = address;
    this.poolSize = poolSize;
    this.isDistributed = isDistributed;
    bulk = new Semaphore(Math.max(1, poolSize * 2 / 3), true);
    var config = new HikariConfig();
    config.setPoolName("pgnfs");
    config.setJdbcUrl(address.jdbcUrl());
    Properties properties = address.properties();
    // Results come in binary only once a statement is prepared on the server.
    properties.putIfAbsent("prepareThreshold", "1");
    // With the driver's 8 KiB, a group of small writes would wake the database several times.
    properties.putIfAbsent("maxSendBufferSize", Integer.toString(128 << 10));
    config.setDataSourceProperties(properties);
    config.setConnectionInitSql(SessionSettings.of(isDistributed));
    // Otherwise the pool asks its first connection, and can never make another if that one breaks.
    config.setTransactionIsolation("TRANSACTION_READ_COMMITTED");
    config.setMaximumPoolSize(poolSize);
    config.setMinimumIdle(1);
    config.setConnectionTimeout(CONNECTION_WAIT.toMillis());
    config.setValidationTimeout(CONNECTION_WAIT.toMillis());
    config.setInitializationFailTimeout(-1);
    pool = new HikariDataSource(config);
  }

  /**
   * Connects, and creates or upgrades the schema.
   *
   * @throws UserError if the database cannot be reached or used
   */
  public static Database open(DatabaseAddress address, int poolSize) {
    try (Connection connection = address.connect()) {
      Poolers.requireOwnSession(address, connection);
      var sql = new Sql(connection);
      sql.script(SessionSettings.of(false));
      Schema.prepare(address, sql);
      String compression = sql.one("SHOW default_toast_compression", row -> row.getString(1));
      return new Database(address, poolSize, Schema.isDistributed(sql), compression.equals("lz4"));
    } catch (SQLException e) {
      throw SqlState.explain(address, e);
    }
  }

  /** How many of the pool's connections are in use and free, and how many threads wait for one. */
  public record Load(int active, int idle, int waiting) {}

  public Load load() {
    HikariPoolMXBean counts = pool.getHikariPoolMXBean();
    return new Load(
        counts.getActiveConnections(),
        counts.getIdleConnections(),
        counts.getThreadsAwaitingConnection() + bulk.getQueueLength());
  }

  /**
   * Returns the database's clock. A command uses it, as a wrong time in a log would expire history.
   */
  public InstantSource clock() {
    long micros =
        administer(
            sql -> sql.number("SELECT (extract(epoch FROM clock_timestamp()) * 1e6)::bigint"));
    Duration ahead = Duration.between(Instant.now(), Nanos.toInstant(1000 * micros));
    // A smaller difference is the time that the answer took.
    return InstantSource.offset(
        InstantSource.system(), ahead.abs().toSeconds() > 0 ? ahead : Duration.ZERO);
  }

  /** Words a failure of work that was done for a person's command. */
  public UserError explain(DatabaseException failure) {
    return failure.getCause() instanceof SQLException cause
        ? explain(cause)
        : new UserError(UserError.Code.FAILED, String.valueOf(failure.getMessage()));
  }

  /**
   * Tells whether the pool cannot connect, as after a change of password, which older connections
   * survive.
   */
  public boolean isLockedOut() {
    return isLockedOut.get();
  }

  /** Tells whether the tables were spread over the workers of Citus when this was opened. */
  public boolean isDistributed() {
    return isDistributed;
  }

  /**
   * Tells whether PostgreSQL was built with lz4. Its other method is too slow to be worth using.
   */
  public boolean hasLz4() {
    return hasLz4;
  }

  public Reserve reserve() {
    return reserve;
  }

  public int poolSize() {
    return poolSize;
  }

  /**
   * Replaces the pool's connections, which may all be dead once one was. Those in use are broken
   * off, since a statement on a host that has vanished would wait for hours.
   */
  public void discardConnections() {
    renewConnections();
    borrowed.keySet().forEach(Database::breakOff);
  }

  /** Replaces each of the pool's connections once it is idle. */
  void renewConnections() {
    pool.getHikariPoolMXBean().softEvictConnections();
  }

  /** Breaks off the calls under way and does not wait for them, as the database may be silent. */
  @Override
  public void close() {
    if (!isClosed.getAndSet(true)) {
      borrowed.keySet().forEach(Database::breakOff);
      leave();
    }
  }

  /** Opens a connection outside the pool. */
  public Connection connect() throws SQLException {
    return SessionSettings.connect(address, isDistributed, "");
  }

  public DatabaseAddress address() {
    return address;
  }

  Map<Connection, Stopwatch> borrowed() {
    return Collections.unmodifiableMap(borrowed);
  }

  public static void breakOff(Connection connection) {
    try {
      connection.abort(Runnable::run);
    } catch (SQLException e) {
      LOG.debug("A connection had ended already.", e);
    }
  }

  /** Runs work for a client's call, and fails with a {@link DatabaseException}. */
  public <T> T run(Sql.Work<T> work) {
    try {
      return attempt(work);
    } catch (SQLException e) {
      throw new DatabaseException(e);
    }
  }

  /** Like {@link #run}, for work that moves the contents of files. */
  public <T> T runBulk(Sql.Work<T> work) {
    Wait outer = WatchedThread.beginWait(Wait.Kind.CONNECTION);
    bulk.acquireUninterruptibly();
    WatchedThread.endWait(outer);
    try {
      return run(work);
    } finally {
      bulk.release();
    }
  }

  /** Like {@link #run}, for queries that must all see one snapshot of the database. */
  public <T> T inSnapshot(Sql.Work<T> work) {
    return run(
        sql -> {
          sql.connection().setAutoCommit(false); // The pool rolls back, and resets this.
          sql.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY");
          return work.run(sql);
        });
  }

  /**
   * Runs an action while a transaction that began with the given statements stays open, unless
   * those fail or no connection can be spared. The action may use other connections.
   */
  public void tryHolding(String statements, Runnable action) {
    if (!bulk.tryAcquire()) {
      return;
    }
    try {
      attempt(
          sql -> {
            sql.connection().setAutoCommit(false);
            int count = sql.execute(statements);
            action.run();
            return count;
          });
    } catch (SQLException e) {
      LOG.debug("A transaction could not be held.", e);
    } finally {
      bulk.release();
    }
  }

  /** Runs work for a person's command, and fails with a {@link UserError}. */
  public <T> T administer(Sql.Work<T> work) {
    try {
      return attempt(work);
    } catch (SQLException e) {
      throw explain(e);
    }
  }

  /** Like {@link #administer}, in one transaction. */
  public <T> T administerAtomically(Sql.Work<T> work) {
    return administer(
        sql -> {
          sql.connection().setAutoCommit(false); // After a failure, the pool rolls back.
          T result = work.run(sql);
          sql.connection().commit();
          return result;
        });
  }

  public UserError explain(SQLException failure) {
    return SqlState.explain(address, failure);
  }

  private <T> T attempt(Sql.Work<T> work) throws SQLException {
    try {
      return onConnection(work);
    } catch (SQLException e) {
      reserve.notice(e);
      throw e;
    }
  }

  /** Runs work whose failure must not release the reserve. */
  <T> T onConnection(Sql.Work<T> work) throws SQLException {
    if (isClosed.get() || users.register() < 0) {
      throw closed();
    }
    Wait outer = WatchedThread.beginWait(Wait.Kind.CONNECTION);
    try (Connection connection = borrow()) {
      borrowed.put(connection, Stopwatch.createStarted());
      try {
        if (isClosed.get()) {
          throw closed();
        }
        var sql = new Sql(connection);
        WatchedThread.beginWait(sql);
        return work.run(sql);
      } catch (SQLException e) {
        if (SqlState.of(e) == SqlState.READ_ONLY) {
          pool.evictConnection(connection); // The next may reach the primary.
        } else if (isDistributed && SqlState.isWorkerAway(e)) {
          // The coordinator still answers, so nothing else would say why clients wait.
          LOG.warn("{} What needs that worker waits.", explain(e).getMessage());
        }
        throw e;
      } finally {
        borrowed.remove(connection);
      }
    } finally {
      WatchedThread.endWait(outer);
      leave();
    }
  }

  private void leave() {
    users.arriveAndDeregister();
    if (users.isTerminated()) {
      pool.close();
    }
  }

  private static SQLException closed() {
    return new SQLException("the pool has closed", "08003");
  }

  private Connection borrow() throws SQLException {
    try {
      Connection connection = pool.getConnection();
      if (isLockedOut.get() && isLockedOut.getAndSet(false)) {
        LOG.info("Connections to the database can be made again.");
      }
      return connection;
    } catch (SQLException e) {
      // A timeout has a cause only if the pool failed to add a connection.
      if (e.getCause() instanceof SQLException && !isLockedOut.getAndSet(true)) {
        LOG.warn("{} Clients wait until a connection can be made.", explain(e).getMessage());
      }
      throw e;
    }
  }
}
