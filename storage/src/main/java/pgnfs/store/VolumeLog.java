package pgnfs.store;

import com.google.common.base.Joiner;
import com.google.common.base.Strings;
import com.google.common.collect.Iterables;
import java.time.InstantSource;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import pgnfs.base.Nanos;
import pgnfs.db.Database;
import pgnfs.db.DatabaseException;
import pgnfs.fs.VolumeId;
import pgnfs.model.Blob;
import pgnfs.model.Compression;
import pgnfs.posix.Draft;

/** Appends to a volume's log, which is the only way to change the volume. */
public final class VolumeLog {
  private static final Logger LOG = LoggerFactory.getLogger(VolumeLog.class);

  private static final Pattern PLACE = Pattern.compile("(\\d+)(\\(\\d+,\\d+\\))");

  private static final String ARGUMENTS =
      "?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?";
  private static final String COMMIT = "SELECT commit_changes(" + ARGUMENTS + ")";
  private static final String COMMIT_ON_WORKER =
      "SELECT commit_changes_on_worker(?, " + ARGUMENTS + ")";

  private final Database database;
  private final VolumeId volume;
  private final InstantSource clock;

  // Used by one committer at a time.
  private final CtidCache places = new CtidCache();
  private long lastOutside;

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
   * Stores a draft as {@code next}, in one round trip, if the log still ends with {@code last}.
   *
   * @param durable whether to wait until the database has flushed this and all earlier commits
   */
  public void commit(
      LogRow last,
      LogRow next,
      Draft draft,
      List<Blob> blobs,
      VolumePolicy policy,
      boolean durable) {
    boolean packs = policy.compression() == Compression.AUTO && database.hasLz4();
    var rows = new DraftRows(volume, draft, next, packs);
    blobs.forEach(blob -> rows.addBlob(blob, policy));
    if (last.outside() != lastOutside) {
      lastOutside = last.outside();
      places.doubt();
    }
    try {
      // A wrong place would fail the short form, while the function then looks for the row.
      if (!database.isDistributed()
          && ShortCommit.fits(rows, next)
          && places.areSure(rows.changedNumbers)) {
        commitShort(last, next, rows, durable);
      } else {
        commitByFunction(last, next, rows, durable);
      }
    } catch (DatabaseException e) {
      places.doubt();
      throw e;
    }
  }

  private void commitShort(LogRow last, LogRow next, DraftRows rows, boolean durable) {
    var statement = new ShortCommit(volume, rows, places::of, last, next, durable);
    Iterator<String> found = database.run(statement::run).iterator();
    for (long inode : Iterables.concat(rows.changedNumbers, rows.newNumbers)) {
      places.put(inode, found.next());
    }
  }

  private void commitByFunction(LogRow last, LogRow next, DraftRows rows, boolean durable) {
    @Nullable Object[] arguments = {
      next.toText(volume),
      last.changeSet(),
      durable,
      rows.newInodes.toText(),
      rows.changedInodes.toText(),
      places.toText(rows.changedNumbers),
      arrayOrNull(rows.goneNumbers),
      arrayOrNull(rows.orphans),
      rows.goneEntries.toText(),
      rows.newEntries.toText(),
      rows.goneXattrs.toText(),
      rows.newXattrs.toText(),
      rows.erased.toText(),
      rows.goneExtents.toText(),
      rows.changedExtents.toText(),
      rows.newExtents.toText(),
      rows.changes.toText(),
      rows.blobText(),
      rows.blobData(),
      rows.packs,
      arrayOrNull(rows.endedUploads)
    };
    String newPlaces =
        database.isDistributed()
            ? commitOnWorker(arguments, rows.changes.size() > 0)
            : call(COMMIT, arguments);
    for (Matcher place = PLACE.matcher(newPlaces); place.find(); ) {
      places.put(Long.parseLong(place.group(1)), place.group(2));
    }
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

  private String call(String function, @Nullable Object[] arguments) {
    return database.run(
        sql -> sql.one(function, row -> Strings.nullToEmpty(row.getString(1)), arguments));
  }

  private String commitOnWorker(@Nullable Object[] arguments, boolean feeds) {
    String newPlaces;
    try {
      newPlaces =
          call(
              COMMIT_ON_WORKER,
              Stream.concat(Stream.of(volume.value()), Arrays.stream(arguments)).toArray());
    } catch (DatabaseException e) {
      throw e.relayed();
    }
    if (feeds) {
      announceChanges();
    }
    return newPlaces;
  }

  /** A worker's NOTIFY does not reach those who listen on the coordinator. */
  private void announceChanges() {
    try {
      database.run(sql -> sql.execute("SELECT announce_changes(?)", volume.value()));
    } catch (DatabaseException e) {
      LOG.debug("The feed's listeners will hear of this commit with the next.", e);
    }
  }

  private static @Nullable String arrayOrNull(List<Long> numbers) {
    return numbers.isEmpty() ? null : "{" + Joiner.on(',').join(numbers) + "}";
  }
}
