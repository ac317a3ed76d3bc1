package pgnfs.admin;

import com.google.common.util.concurrent.Uninterruptibles;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import org.jspecify.annotations.Nullable;
import pgnfs.base.Bytes;
import pgnfs.base.Nanos;
import pgnfs.base.UserError;
import pgnfs.db.Database;
import pgnfs.db.Sql;
import pgnfs.db.SqlState;
import pgnfs.fs.VolumeName;

/**
 * Changes one volume's snapshots, schedules, settings and grants, whether or not a server is
 * running. Each change is one transaction that is safe to repeat. It returns once NFS shows it, and
 * tells whether it changed anything. Every call fails with NOT_FOUND if there is no such volume.
 */
public record VolumeAdmin(Database database, VolumeName volume, InstantSource clock) {
  private static final Duration RESTORE_PAUSE = Duration.ofSeconds(1);

  /** A snapshot as it is listed, with the volume's usage at the time. */
  public record Summary(String name, Instant taken, long usedBytes, long usedFiles) {}

  /** A rule that takes a snapshot in each period, and keeps it for a while. */
  public record Schedule(Duration every, Duration keep) {
    public Schedule {
      VolumeChange.requireInRange(keep);
      if (every.isNegative() || every.isZero() || keep.compareTo(every) < 0) {
        throw new UserError(
            "A schedule needs a period, and must keep its snapshots at least that long.");
      }
    }

    void apply(Sql sql, long volume) throws SQLException {
      sql.execute("SELECT set_schedule(?, ?, ?)", volume, every.toNanos(), keep.toNanos());
    }
  }

  /** Takes a snapshot, unless one has that name. */
  public boolean create(String name) {
    return create(name, null);
  }

  /** The same, of an earlier point, or for null of the present. */
  public boolean create(String name, @Nullable String point) {
    // Looking first lets a repeated call succeed when it was the last snapshot that had room.
    return change(
        (sql, id) ->
            sql.first(
                        "SELECT true FROM snapshot WHERE volume_id = ? AND name = ? AND holder IS NULL",
                        row -> true,
                        id,
                        name)
                    .isEmpty()
                && runUnless(
                    SqlState.DUPLICATE_OBJECT,
                    sql,
                    "SELECT take_snapshot_at(?, ?, ?, ?)",
                    id,
                    name,
                    point,
                    now()));
  }

  /** Deletes a snapshot, if one has that name. */
  public boolean delete(String name) {
    return change(
        (sql, id) ->
            runUnless(
                SqlState.UNDEFINED_OBJECT,
                sql,
                "SELECT delete_snapshot(?, ?, ?)",
                id,
                name,
                now()));
  }

  /**
   * Returns the file at a path to a point, with all below it, and gives the name of the snapshot
   * that holds what was replaced. A repeated call restores again, so that what was written in
   * between is kept too.
   *
   * @param path empty for the whole volume
   * @param onWaiting told once if it must wait for SQL transactions
   */
  public String restore(String point, Bytes path, Runnable onWaiting) {
    for (boolean told = false; ; told = true) {
      try {
        return change(
            (sql, id) ->
                sql.one(
                    "SELECT restore_point(?, ?, show_path('/'::bytea || ?), ?)",
                    row -> row.getString(1),
                    id,
                    point,
                    path,
                    now()));
      } catch (UserError e) {
        if (e.code() != UserError.Code.BUSY) {
          throw e;
        }
      }
      if (!told) {
        onWaiting.run();
      }
      Uninterruptibles.sleepUninterruptibly(RESTORE_PAUSE);
    }
  }

  /** Returns the snapshots, oldest first. */
  public List<Summary> list() {
    return database.administer(
        sql ->
            sql.list(
                "SELECT name, to_nanos(taken), size, files FROM pgnfs.snapshots(?)",
                row ->
                    new Summary(
                        row.getString(1),
                        Nanos.toInstant(row.getLong(2)),
                        row.getLong(3),
                        row.getLong(4)),
                volume.value()));
  }

  /**
   * Adds a schedule, or replaces the one with the same period.
   *
   * @throws UserError EXHAUSTED if the volume would come to have too many snapshots
   */
  public boolean schedule(Schedule schedule) {
    boolean isNew = !schedules().contains(schedule);
    return change(
        (sql, id) -> {
          if (isNew) {
            schedule.apply(sql, id);
          }
          return isNew;
        });
  }

  /** Ends the schedule that has a period, if there is one. Its snapshots stay. */
  public boolean unschedule(Duration every) {
    VolumeChange.requireInRange(every);
    return change(
        (sql, id) ->
            sql.execute(
                    "DELETE FROM schedule WHERE volume_id = ? AND every = ?", id, every.toNanos())
                > 0);
  }

  public List<Schedule> schedules() {
    return database.administer(
        sql ->
            sql.list(
                "SELECT every, keep FROM schedule WHERE volume_id = ? ORDER BY every",
                row ->
                    new Schedule(
                        Duration.ofNanos(row.getLong(1)), Duration.ofNanos(row.getLong(2))),
                id(sql, false)));
  }

  /** Changes any number of settings together. A move to another server copies no contents. */
  public boolean set(VolumeChange change) {
    return change(
        (sql, id) -> {
          VolumeChange old = VolumeChange.stored(sql, id);
          if (change.over(old).equals(old)) {
            return false;
          }
          sql.connection().setAutoCommit(false); // After a failure, the pool rolls back.
          change.apply(sql, id, now());
          sql.connection().setAutoCommit(true); // This commits.
          return true;
        });
  }

  /**
   * Gives a right to a database role, and so to its members.
   *
   * @throws UserError NOT_FOUND if there is no such role
   */
  public boolean grant(String role, Right right) {
    return change(
        (sql, id) ->
            sql.isTrue(
                "SELECT grant_volume(?, ?, ?, ?)",
                id,
                role,
                right != Right.READ,
                right == Right.MANAGE));
  }

  /** Takes away a role's right, and those that include it. */
  public boolean revoke(String role, Right right) {
    String statement =
        switch (right) {
          case READ -> "DELETE FROM volume_grant WHERE";
          case WRITE ->
              "UPDATE volume_grant SET may_write = false, may_manage = false WHERE may_write AND";
          case MANAGE -> "UPDATE volume_grant SET may_manage = false WHERE may_manage AND";
        };
    return change(
        (sql, id) -> sql.execute(statement + " volume_id = ? AND role = ?", id, role) > 0);
  }

  private long now() {
    return Nanos.of(clock.instant());
  }

  private long id(Sql sql, boolean writes) throws SQLException {
    return sql.one("SELECT volume_for(?, ?)", row -> row.getLong(1), volume.value(), writes);
  }

  /** Waits for the server even if nothing changed, as an earlier call may have died before that. */
  private <T> T change(Step<T> step) {
    return database.administer(
        sql -> {
          T result = step.run(sql, id(sql, true));
          sql.execute("SELECT pgnfs.sync(?)", volume.value());
          return result;
        });
  }

  /** Runs a statement, and returns false if it fails in the way that shows it was not needed. */
  private static boolean runUnless(
      SqlState needless, Sql sql, String statement, @Nullable Object... values)
      throws SQLException {
    try {
      sql.execute(statement, values);
      return true;
    } catch (SQLException e) {
      if (SqlState.of(e) != needless) {
        throw e;
      }
      return false;
    }
  }

  private interface Step<T> {
    T run(Sql sql, long volume) throws SQLException;
  }
}
