package pgnfs.admin;

import com.google.common.util.concurrent.Uninterruptibles;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import pgnfs.base.Nanos;
import pgnfs.base.UserError;
import pgnfs.db.Database;
import pgnfs.db.Sql;
import pgnfs.fs.VolumeName;
import pgnfs.store.VolumePolicy;

/**
 * A person's commands on a volume's snapshots, settings and grants. Each returns once NFS shows it.
 */
public final class VolumeAdmin {
  private static final DateTimeFormatter BACKUP_TIME =
      DateTimeFormatter.ofPattern("yyyyMMdd'T'HHmmss.SSS'Z'").withZone(ZoneOffset.UTC);
  private static final String LOCK_TIMEOUT = "55P03";
  private static final Duration RESTORE_PAUSE = Duration.ofSeconds(1);

  /** A snapshot as it is listed, with the volume's usage at the time. */
  public record Summary(String name, Instant taken, long usedBytes, long usedFiles) {}

  /** A rule that takes a snapshot in each period, and keeps it for a while. */
  public record Schedule(Duration every, Duration keep) {}

  private final Database database;
  private final VolumeName volume;
  private final InstantSource clock;

  public VolumeAdmin(Database database, VolumeName volume, InstantSource clock) {
    this.database = database;
    this.volume = volume;
    this.clock = clock;
  }

  public void create(String name) {
    change("SELECT take_snapshot(?, ?, NULL, ?)", name, now());
  }

  public void delete(String name) {
    change("SELECT delete_snapshot(?, ?, ?)", name, now());
  }

  public String restore(String name) {
    return restore(name, () -> {});
  }

  /**
   * Returns the volume to a snapshot, and gives the name of the one that holds what was replaced.
   *
   * @param onWaiting told once if it must wait for SQL transactions
   */
  public String restore(String name, Runnable onWaiting) {
    for (boolean told = false; ; told = true) {
      String backup = "before-restore-" + BACKUP_TIME.format(clock.instant());
      try {
        change("SELECT restore_snapshot(?, ?, ?, ?)", name, backup, now());
        return backup;
      } catch (UserError e) {
        if (!(e.getCause() instanceof SQLException cause
            && LOCK_TIMEOUT.equals(cause.getSQLState()))) {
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
   * @throws UserError if the volume would come to have too many snapshots
   */
  public void schedule(Schedule schedule) {
    change("SELECT set_schedule(?, ?, ?)", schedule.every().toNanos(), schedule.keep().toNanos());
  }

  /** Ends a schedule, and tells whether there was one. Its snapshots stay. */
  public boolean unschedule(Duration every) {
    return change("DELETE FROM schedule WHERE volume_id = ? AND every = ?", every.toNanos()) > 0;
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

  /**
   * Sets how long every commit stays readable, and how long the feed keeps a change. Null leaves
   * one as it is, and zero switches it off.
   */
  public void retain(@Nullable Duration history, @Nullable Duration feed) {
    set(new VolumeChange(VolumePolicy.Change.NONE, history, feed, null));
  }

  public void setPolicy(VolumePolicy.Change change) {
    set(new VolumeChange(change, null, null, null));
  }

  /** Gives the volume to another server. No contents are copied, and handles stay valid. */
  public void moveTo(String server) {
    set(new VolumeChange(VolumePolicy.Change.NONE, null, null, server));
  }

  /** Changes any number of settings in one transaction. */
  public void set(VolumeChange change) {
    database.administer(
        sql -> {
          sql.connection().setAutoCommit(false); // The pool rolls back what a failure leaves open.
          change.apply(sql, id(sql, true), now());
          sql.connection().commit();
          sql.connection().setAutoCommit(true);
          return awaitServer(sql);
        });
  }

  /** Lets a database role, and its members, read the volume through SQL, or also write to it. */
  public void grant(String role, boolean mayWrite) {
    change("SELECT grant_volume(?, ?, ?)", role, mayWrite);
  }

  /**
   * Takes away the right to write, or with the right to read both. Tells whether the role had it.
   */
  public boolean revoke(String role, boolean writeOnly) {
    String where = " WHERE volume_id = ? AND role = ?";
    return change(
            writeOnly
                ? "UPDATE volume_grant SET may_write = false" + where + " AND may_write"
                : "DELETE FROM volume_grant" + where,
            role)
        > 0;
  }

  private long now() {
    return Nanos.of(clock.instant());
  }

  private long id(Sql sql, boolean writes) throws SQLException {
    return sql.one("SELECT volume_for(?, ?)", row -> row.getLong(1), volume.value(), writes);
  }

  private int awaitServer(Sql sql) throws SQLException {
    return sql.execute("SELECT pgnfs.sync(?)", volume.value());
  }

  /** Runs a statement whose first parameter is the volume's id. */
  private int change(String statement, @Nullable Object... values) {
    return database.administer(
        sql -> {
          @Nullable Object[] all =
              Stream.concat(Stream.of(id(sql, true)), Arrays.stream(values)).toArray();
          int count = sql.execute(statement, all);
          awaitServer(sql);
          return count;
        });
  }
}
