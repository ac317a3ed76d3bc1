package pgnfs.db;

import java.sql.SQLException;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;
import org.postgresql.util.PSQLException;
import org.postgresql.util.ServerErrorMessage;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import pgnfs.base.FreeSpace;

/**
 * A little of the database's disk, set aside for when that is full. Removing a file, VACUUM, a
 * checkpoint and a login all need some room, and without it nothing could ever be freed.
 *
 * <p>The reserve is released when PostgreSQL finds the disk full, or earlier if the disk can be
 * measured. From then on nothing may be added, until it has been set aside again.
 */
public final class Reserve {
  private static final Logger LOG = LoggerFactory.getLogger(Reserve.class);

  private static final long BYTES = 8 << 20;

  /** Stays free beside a new reserve. A login may have to write a file of 160 kB. */
  private static final long SLACK = 512 << 10;

  private static final long PAGE = 8 << 10;

  private final Database database;
  private volatile @Nullable FreeSpace disk;
  private volatile boolean isReleased;

  Reserve(Database database) {
    this.database = database;
  }

  public void measureBy(FreeSpace freeSpace) {
    disk = freeSpace;
    limitSqlWriters();
  }

  /** Returns how much more the disk can take, if it can be measured. */
  public OptionalLong freeBytes() {
    FreeSpace measured = disk;
    return measured == null
        ? OptionalLong.empty()
        : OptionalLong.of(Math.max(0, measured.bytes() - owed()));
  }

  public boolean hasRoomFor(long bytes) {
    FreeSpace measured = disk;
    return measured == null ? !isReleased : measured.has(bytes + owed());
  }

  /**
   * Comes before anything is added to the tables.
   *
   * @throws DatabaseException if the disk counts as full
   */
  public void requireRoom() {
    if (!hasRoomFor(0)) {
      if (!isReleased) {
        release();
      }
      throw new DatabaseException(
          DatabaseException.Kind.DISK_FULL, "what is left is kept for PostgreSQL and for removals");
    }
  }

  /** Gives the room to the disk. */
  public synchronized void release() {
    isReleased = true;
    try {
      database.onConnection(
          sql -> sql.execute("SELECT release_reserve() WHERE pg_relation_size('reserve') > 0"));
    } catch (SQLException e) {
      LOG.debug("The reserve was not released.", e);
    }
  }

  /**
   * Frees the deleted files of PostgreSQL's log, since an idle session keeps the last that it
   * wrote. It leaves alone a disk that cannot be measured, which may have no room for a new login.
   */
  public void closeDeletedFiles() {
    if (disk != null && !hasRoomFor(0)) {
      database.renewConnections();
    }
  }

  /**
   * Sets the reserve aside if there is none, as in a new database or after a crash. It is meant to
   * be called every few seconds.
   */
  public void fill() {
    if (hasRoomFor(0) && size() == 0) {
      restoreInPart();
    }
  }

  /** Enlarges a reserve that was restored in part. */
  public void topUp() {
    long size = size();
    if (size > 0 && size < BYTES) {
      restoreInPart();
    }
  }

  /** Sets all of the reserve aside again, and tells whether there was room for that. */
  public boolean restore() {
    return restore(BYTES);
  }

  /** Like {@link #restore}, but makes do with what there is. */
  public boolean restoreInPart() {
    return restore(PAGE);
  }

  /** Releases the reserve if a statement has failed because the disk is full. */
  void notice(SQLException failure) {
    // Our own functions raise the same SQLSTATE for a quota.
    ServerErrorMessage report =
        failure instanceof PSQLException e ? e.getServerErrorMessage() : null;
    if (report != null
        && SqlState.of(failure) == SqlState.DISK_FULL
        && !"exec_stmt_raise".equals(report.getRoutine())) {
      release();
    }
  }

  private synchronized boolean restore(long least) {
    boolean wasReleased = isReleased;
    try {
      if (size() > 0) {
        release();
      }
      FreeSpace measured = disk;
      long most = Math.min(BYTES + SLACK, measured == null ? Long.MAX_VALUE : measured.bytes());
      isReleased =
          most < least + SLACK
              || !database.run(
                  sql -> sql.isTrue("SELECT fill_reserve(?, ?, ?)", least + SLACK, most, SLACK));
    } catch (DatabaseException e) {
      // A dump keeps the table locked. That must not end writes, or keep them from resuming.
      LOG.debug("The reserve was not filled.", e);
      isReleased =
          e.kind() == DatabaseException.Kind.DISK_FULL
              || (wasReleased && e.kind() != DatabaseException.Kind.LOCKED);
    }
    return !isReleased;
  }

  /** Tells SQL writers how much the disk can take, if it can be measured. */
  public void limitSqlWriters() {
    try {
      freeBytes()
          .ifPresent(free -> database.run(sql -> sql.execute("SELECT set_disk_limit(?)", free)));
    } catch (DatabaseException e) {
      LOG.debug("SQL writers keep their last limit.", e);
    }
  }

  /** The free room that belongs to a reserve that is released. */
  private long owed() {
    return isReleased ? BYTES + SLACK : 0;
  }

  private long size() {
    return database.run(sql -> sql.number("SELECT pg_relation_size('reserve')"));
  }
}
