package pgnfs.store;

import com.google.common.base.Strings;
import java.sql.SQLException;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import pgnfs.base.Nanos;
import pgnfs.db.Database;
import pgnfs.db.DatabaseException;
import pgnfs.db.Sql;
import pgnfs.fs.VolumeId;
import pgnfs.model.ChangeSet;
import pgnfs.model.Compression;

/** Appends to a volume's log, which is the only way to change the volume. */
public final class VolumeLog {
  private static final Logger LOG = LoggerFactory.getLogger(VolumeLog.class);

  private static final String ARGUMENTS = "?, ?, ?, " + ChangeRows.VALUE + ", ?, ?, ?)";
  private static final String COMMIT = "SELECT commit_changes(" + ARGUMENTS;
  private static final String COMMIT_ON_WORKER = "SELECT commit_changes_on_worker(?, " + ARGUMENTS;

  private final Database database;
  private final VolumeId volume;
  private final InstantSource clock;

  // Used by one committer at a time.
  private final CtidCache ctids = new CtidCache();

  public VolumeLog(Database database, VolumeId volume, InstantSource clock) {
    this.database = database;
    this.volume = volume;
    this.clock = clock;
  }

  /**
   * Appends an empty row, durably, if this process is active for the server. No commit that was
   * prepared earlier, by any process, can succeed after it.
   *
   * @return empty if the server does not own the volume
   */
  public Optional<LogRow> fence(String server, long token) {
    return database.run(
        sql ->
            sql.first(
                "SELECT " + LogRow.COLUMNS + " FROM claim_volume(?, ?, ?, ?)",
                LogRow::read,
                volume.value(),
                server,
                token,
                Nanos.of(clock.instant())));
  }

  /** Returns the position of the move that brought the volume, until that is settled. */
  public Optional<Long> arrival() {
    return database.run(
        sql ->
            sql.first(
                "SELECT arrival FROM volume WHERE id = ? AND arrival IS NOT NULL",
                row -> row.getLong(1),
                volume.value()));
  }

  /** Notes that the server which a move left can no longer answer for the volume. */
  public boolean settleArrival(String server, long position) {
    return 1
        == database.run(
            sql ->
                sql.execute(
                    "UPDATE volume SET arrival = NULL WHERE id = ? AND server = ? AND arrival = ?",
                    volume.value(),
                    server,
                    position));
  }

  public boolean contains(LogRow row) {
    return database.run(
        sql ->
            sql.one(
                """
                SELECT EXISTS (
                       SELECT FROM log WHERE volume_id = ? AND position = ? AND change_set = ?)""",
                found -> found.getBoolean(1),
                volume.value(),
                row.position(),
                row.changeSet()));
  }

  /**
   * Stores changes as {@code next}, in one round trip, if the log still ends with {@code last}.
   *
   * @param durable whether to wait until the database has flushed this and all earlier commits
   */
  public void commit(
      LogRow last, LogRow next, ChangeSet changes, VolumePolicy policy, boolean durable) {
    List<@Nullable Object> arguments = arguments(next, last.changeSet(), durable, changes, policy);
    if (!database.isDistributed()) {
      database.run(sql -> call(sql, COMMIT, arguments));
      return;
    }
    arguments.add(0, volume.value());
    try {
      database.run(sql -> call(sql, COMMIT_ON_WORKER, arguments));
    } catch (DatabaseException e) {
      throw e.relayed();
    }
    if (!changes.events().isEmpty()) {
      announceChanges();
    }
  }

  /**
   * Takes the log's next position in the caller's open transaction, for a process that is not the
   * volume's writer. Nobody else can commit to the volume until that transaction ends.
   */
  public LogRow begin(Sql sql) throws SQLException {
    long id = volume.value();
    sql.execute("SELECT pg_advisory_xact_lock_shared(~?::bigint), catch_up_sequences(?)", id, id);
    return sql.one(
        "SELECT " + LogRow.COLUMNS + " FROM append_log(?, 's', ?)",
        LogRow::read,
        id,
        Nanos.of(clock.instant()));
  }

  /**
   * Stores changes as the row that {@link #begin} gave, in the same transaction. It fails with
   * SQLSTATE 55P03 rather than hold up the volume while it waits for an SQL writer's row.
   */
  public void apply(Sql sql, LogRow begun, ChangeSet changes, VolumePolicy policy)
      throws SQLException {
    LogRow row = begun.with(changes, begun.position(), begun.changeSet(), begun.time());
    call(sql, COMMIT, arguments(row, row.changeSet(), true, changes, policy));
  }

  /**
   * Deletes rows before a position that history does not need, unless {@code last} is lost.
   *
   * @param from what the last call returned, or zero
   */
  public long prune(long from, long before, LogRow last) {
    return database.run(
        sql ->
            sql.one(
                "SELECT prune_log(?, ?, ?, ?, ?)",
                row -> row.getLong(1),
                volume.value(),
                from,
                before,
                last.position(),
                last.changeSet()));
  }

  /** Returns the volume's settings. Each change to them adds a row to the log. */
  public VolumePolicy policy() {
    return database
        .run(
            sql ->
                sql.first(
                    "SELECT " + VolumePolicy.COLUMNS + " FROM volume WHERE id = ?",
                    VolumePolicy::read,
                    volume.value()))
        .orElse(VolumePolicy.DEFAULT);
  }

  private List<@Nullable Object> arguments(
      LogRow row, long previous, boolean durable, ChangeSet changes, VolumePolicy policy) {
    var rows = new ChangeRows(volume, changes, row, policy);
    List<@Nullable Object> all = new ArrayList<>(List.of(row.toText(volume), previous, durable));
    all.addAll(rows.fields());
    all.add(ctids.toText(rows.changedNumbers()));
    all.add(rows.blobData());
    all.add(policy.compression() == Compression.AUTO && database.hasLz4());
    return all;
  }

  private boolean call(Sql sql, String function, List<@Nullable Object> arguments)
      throws SQLException {
    ctids.remember(
        sql.one(function, row -> Strings.nullToEmpty(row.getString(1)), arguments.toArray()));
    return true;
  }

  /** A worker's NOTIFY does not reach those who listen on the coordinator. */
  private void announceChanges() {
    try {
      database.run(sql -> sql.execute("SELECT announce_changes(?)", volume.value()));
    } catch (DatabaseException e) {
      LOG.debug("The feed's listeners will hear of this commit with the next.", e);
    }
  }
}
