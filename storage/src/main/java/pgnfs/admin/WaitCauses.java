package pgnfs.admin;

import java.lang.management.ManagementFactory;
import java.lang.management.ThreadInfo;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGConnection;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import pgnfs.base.Wait;
import pgnfs.base.WatchedThread;
import pgnfs.db.DatabaseException;
import pgnfs.db.SideConnection;
import pgnfs.db.Sql;
import pgnfs.store.RowList;

/**
 * Follows a thread's wait through the threads that it waits for, and into PostgreSQL. An instance
 * is for one look, and asks about each wait once.
 */
public final class WaitCauses {
  private static final Logger LOG = LoggerFactory.getLogger(WaitCauses.class);

  /** A caller, the writer, whoever applies the journal, and one to spare. */
  private static final int MAX_THREADS = 4;

  private static final int MAX_BLOCKERS = 5;

  /**
   * A parked change stands in no queue of PostgreSQL's, so pg_blocking_pids knows nothing of it.
   * But a row names the transaction that has locked it, unless that was in a savepoint or shares
   * it.
   */
  private static final String ROW_HOLDERS =
      """
      SELECT %s
        FROM pg_stat_activity
       WHERE backend_xid::text IN (SELECT xmax::text FROM inode WHERE volume_id = ? AND id = ANY (?::bigint[]))"""
          .formatted(Backend.COLUMNS);

  /** Whoever has the volume's log, is one of its writers, or keeps writers from a whole table. */
  private static final String WRITERS =
      """
      SELECT %s
        FROM pg_stat_activity
       WHERE (xact_start < now() - interval '200 ms') IS NOT FALSE
         AND pid IN (
             SELECT pid
               FROM pg_locks
              WHERE granted AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
                AND ((locktype = 'advisory' AND objsubid = 1 AND (classid::bigint << 32 | objid::bigint) IN (?, ?))
                     OR (mode IN ('ShareLock', 'ShareRowExclusiveLock', 'ExclusiveLock', 'AccessExclusiveLock')
                         AND relation IN (SELECT oid FROM pg_class WHERE relnamespace = 'pgnfs_store'::regnamespace))))
       ORDER BY age(backend_xid) DESC NULLS LAST
       LIMIT ?"""
          .formatted(Backend.COLUMNS);

  private static final String ACTIVITY = "SELECT " + Backend.COLUMNS + " FROM pg_stat_activity";

  private final SideConnection connection;
  private final Map<Wait, Cause> known = new HashMap<>();

  public WaitCauses(SideConnection connection) {
    this.connection = connection;
  }

  /** Explains a wait that {@link #follow} has returned, or that a refusal has named. */
  public Cause of(Wait wait) {
    return known.computeIfAbsent(wait, this::explain);
  }

  /** Says as much of such a wait as is known without the database. */
  public static Cause unexplained(Wait wait) {
    if (wait instanceof Wait.Kind kind) {
      return Cause.of(kind);
    }
    return Cause.of(wait instanceof Sql ? Wait.Kind.STATEMENT : Wait.Kind.TRANSACTION);
  }

  /** Returns what a thread waits for in the end. */
  public static Wait follow(Thread first) {
    Wait found = Wait.Kind.OTHER;
    Thread thread = first;
    for (int step = 0; thread != null && step < MAX_THREADS; step++) {
      Wait wait = WatchedThread.waitOf(thread);
      if (wait instanceof Wait.OnWriter writer) {
        found = Wait.Kind.COMMIT;
        thread = writer.leader();
      } else if (wait == null || wait instanceof Sql) {
        found = wait == null ? found : wait;
        thread = lockOwner(thread);
      } else {
        // The rows that a writer's own change is parked on hold up nobody in its queue.
        return wait instanceof Wait.OnRows && found == Wait.Kind.COMMIT ? found : wait;
      }
    }
    return found;
  }

  /** Returns who has the monitor or the lock that a thread waits for. */
  private static @Nullable Thread lockOwner(Thread thread) {
    ThreadInfo info = ManagementFactory.getThreadMXBean().getThreadInfo(thread.getId());
    if (info == null || info.getLockOwnerId() < 0) {
      return null;
    }
    var all = new Thread[2 * Thread.activeCount()];
    return Arrays.stream(all, 0, Thread.enumerate(all))
        .filter(other -> other.getId() == info.getLockOwnerId())
        .findFirst()
        .orElse(null);
  }

  private Cause explain(Wait wait) {
    if (wait instanceof Wait.OnRows rows) {
      return new Cause(Wait.Kind.TRANSACTION, null, holders(rows));
    }
    return wait instanceof Sql sql ? statement(sql) : unexplained(wait);
  }

  private List<Backend> holders(Wait.OnRows rows) {
    // On Citus, a row names a transaction of its worker.
    List<Backend> exact =
        connection.isDistributed() || rows.inodes().isEmpty()
            ? List.of()
            : backends(ROW_HOLDERS, rows.volume(), RowList.arrayOf(rows.inodes()));
    return exact.isEmpty() ? backends(WRITERS, rows.volume(), ~rows.volume(), MAX_BLOCKERS) : exact;
  }

  private Cause statement(Sql running) {
    try {
      int pid = running.connection().unwrap(PGConnection.class).getBackendPID();
      return new Cause(
          Wait.Kind.STATEMENT,
          backends(ACTIVITY + " WHERE pid = ?", pid).stream().findFirst().orElse(null),
          backends(ACTIVITY + " WHERE pid = ANY (pg_blocking_pids(?)) LIMIT ?", pid, MAX_BLOCKERS));
    } catch (SQLException e) {
      LOG.debug("The statement has ended meanwhile.", e);
      return Cause.of(Wait.Kind.STATEMENT);
    }
  }

  /** A table that somebody has locked whole cannot be read, and the rest is still worth telling. */
  private List<Backend> backends(String query, @Nullable Object... values) {
    try {
      return connection.run(sql -> sql.list(query, Backend::read, values));
    } catch (DatabaseException e) {
      if (e.kind() != DatabaseException.Kind.LOCKED) {
        throw e;
      }
      return List.of();
    }
  }
}
