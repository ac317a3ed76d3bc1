package pgnfs.store;

import com.google.common.base.Strings;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import pgnfs.base.Nanos;
import pgnfs.db.Database;
import pgnfs.db.DatabaseException;
import pgnfs.db.Sql;
import pgnfs.fs.Admission;
import pgnfs.fs.VolumeId;
import pgnfs.fs.VolumeName;
import pgnfs.model.Answer;
import pgnfs.model.ChangeSet;

/** Appends to a volume's log, which is the only way to change the volume. */
public final class VolumeLog {
  /** The log is cut back by this many rows once it has twice as many. */
  public static final long KEPT_ROWS = 5_000;

  private static final Logger LOG = LoggerFactory.getLogger(VolumeLog.class);

  private static final String ARGUMENTS = "?, ".repeat(25) + "?)";
  private static final String COMMIT = "SELECT commit_changes(" + ARGUMENTS;
  private static final String COMMIT_ON_WORKER = "SELECT commit_changes_on_worker(?, " + ARGUMENTS;

  private final Database database;
  private final VolumeId volume;
  private final InstantSource clock;

  final CtidCache ctids = new CtidCache();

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
    String query = "SELECT arrival FROM volume WHERE id = ? AND arrival IS NOT NULL";
    return database.run(sql -> sql.first(query, row -> row.getLong(1), volume.value()));
  }

  /** Notes that the server which a move left can no longer answer for the volume. */
  public boolean settleArrival(String server, long position) {
    String update = "UPDATE volume SET arrival = NULL WHERE id = ? AND server = ? AND arrival = ?";
    return database.run(sql -> sql.execute(update, volume.value(), server, position)) == 1;
  }

  public boolean contains(LogRow row) {
    String query =
        "SELECT count(*) FROM log WHERE volume_id = ? AND position = ? AND change_set = ?";
    return database.run(sql -> sql.number(query, volume.value(), row.position(), row.changeSet()))
        > 0;
  }

  /**
   * Stores changes as {@code next}, in one round trip, if the log still ends with {@code last} and
   * the journal has no tail.
   *
   * @param durable whether to wait until the database has flushed this and all earlier commits
   */
  public void commit(
      LogRow last, LogRow next, ChangeSet changes, VolumePolicy policy, boolean durable) {
    Sql.Work<String> call =
        call(changes, next, policy, last.changeSet(), durable, database.isDistributed());
    try {
      ctids.remember(database.run(call));
    } catch (DatabaseException e) {
      throw database.isDistributed() ? e.relayed() : e;
    }
    if (database.isDistributed() && !changes.events().isEmpty()) {
      announceChanges();
    }
  }

  /**
   * Stores changes that are only access times, on the conditions of {@link #commit}, and adds no
   * row.
   */
  public void commitAccessTimes(LogRow last, ChangeSet changes, VolumePolicy policy) {
    RowList files = new ChangeRows(volume, changes, last, policy, false, true).accessed;
    database.run(
        sql ->
            sql.execute(
                "SELECT commit_access_times(?, ?, ?::bigint[], ?::bigint[])",
                volume.value(),
                last.changeSet(),
                files.column(0),
                files.column(1)));
  }

  /**
   * Takes the log's next position in an open transaction that has called {@code begin_writing}.
   * Nobody else can commit to the volume until that transaction ends.
   */
  public LogRow begin(Sql sql) throws SQLException {
    return sql.one(
        "SELECT " + LogRow.COLUMNS + " FROM append_log(?, 's', ?)",
        LogRow::read,
        volume.value(),
        Nanos.of(clock.instant()));
  }

  /**
   * Stores changes as the row that {@link #begin} gave, in the same transaction. It fails with
   * SQLSTATE 55P03 rather than hold up the volume while it waits for an SQL writer's row.
   */
  public void apply(Sql sql, LogRow begun, ChangeSet changes, VolumePolicy policy)
      throws SQLException {
    LogRow row = begun.with(changes, begun.position(), begun.changeSet(), begun.time());
    call(changes, row, policy, row.changeSet(), true, false).run(sql);
  }

  /**
   * Deletes rows before a position that history does not need, unless {@code last} is lost.
   *
   * @param from what the last call returned, or zero
   */
  public long prune(long from, long before, LogRow last) {
    return database.run(
        sql ->
            sql.number(
                "SELECT prune_log(?, ?, ?, ?, ?)",
                volume.value(),
                from,
                before,
                last.position(),
                last.changeSet()));
  }

  /**
   * Returns the answers of the newest commits up to a row, the newest first. It leaves out those
   * that came over some time before the last, or a day before that row, since no client waits for
   * them.
   */
  public List<Answer> answers(LogRow last, Duration span, int limit) {
    String query =
        """
        SELECT answers
          FROM (SELECT answers, time, first_value(time) OVER back AS newest, sum(length(answers)) OVER back AS bytes
                  FROM log WHERE volume_id = ? AND position <= ? AND position > ? AND answers IS NOT NULL
                WINDOW back AS (ORDER BY position DESC)) answered
         WHERE bytes <= ? AND time >= greatest(newest - ?, ? - 86400e9)""";
    Object[] values = {
      volume.value(),
      last.position(),
      last.position() - KEPT_ROWS,
      limit * AnswerColumn.BYTES,
      span.toNanos(),
      last.time()
    };
    return database
        .run(sql -> sql.list(query, row -> AnswerColumn.read(row.getBytes(1)), values))
        .stream()
        .flatMap(List::stream)
        .toList();
  }

  /** What a server must know of a volume's row. */
  public record Settings(VolumeName name, VolumePolicy policy, Optional<Admission> admission) {
    private static Settings read(ResultSet row) throws SQLException {
      Admission ofClaim = row.getBoolean("has_key") ? Admission.BY_KEY : Admission.CLOSED;
      return new Settings(
          new VolumeName(row.getString("name")),
          VolumePolicy.read(row),
          Optional.of(row.getBoolean("is_claim") ? ofClaim : Admission.BY_NAME));
    }
  }

  /**
   * Returns the volume's settings, unless it is deleted. Each change to them adds a row to the log.
   */
  public Optional<Settings> settings() {
    String query =
        "SELECT name, claim IS NOT NULL AS is_claim, mount_key IS NOT NULL AS has_key, "
            + VolumePolicy.COLUMNS
            + " FROM volume WHERE id = ? AND name IS NOT NULL";
    return database.run(sql -> sql.first(query, Settings::read, volume.value()));
  }

  /** Prepares a call of {@code commit_changes}, which gives the ctids of the updated inodes. */
  private Sql.Work<String> call(
      ChangeSet changes,
      LogRow row,
      VolumePolicy policy,
      long previous,
      boolean durable,
      boolean onWorker) {
    var rows = new ChangeRows(volume, changes, row, policy, database.hasLz4(), true);
    List<@Nullable Object> all = new ArrayList<>(onWorker ? List.of(volume.value()) : List.of());
    Collections.addAll(
        all, RowList.textOf(row.columns(volume, changes.answers())), previous, durable);
    all.addAll(rows.arrays());
    all.addAll(List.of(ctids.of(rows.changedNumbers), rows.blobData(), rows.compresses));
    return sql ->
        sql.one(
            onWorker ? COMMIT_ON_WORKER : COMMIT,
            found -> Strings.nullToEmpty(found.getString(1)),
            all.toArray());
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
