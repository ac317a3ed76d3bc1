package pgnfs.admin;

import java.sql.SQLException;
import java.time.Duration;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import pgnfs.base.UserError;
import pgnfs.db.Sql;
import pgnfs.store.VolumePolicy;

/**
 * New values for some of a volume's settings, which take effect together or not at all. Null leaves
 * one as it is.
 *
 * @param history how long every commit stays readable, or zero for off
 * @param feed how long the feed keeps a change, or zero for off
 * @param server the server to give the volume to
 */
public record VolumeChange(
    VolumePolicy.Change policy,
    @Nullable Duration history,
    @Nullable Duration feed,
    @Nullable String server) {
  public static final VolumeChange NONE =
      new VolumeChange(VolumePolicy.Change.NONE, null, null, null);

  /** The longest time that can be added to a date in 64 bits of nanoseconds, with some margin. */
  public static final Duration LONGEST = Duration.ofDays(36_500);

  public VolumeChange {
    requireInRange(history);
    requireInRange(feed);
    if (Stream.of(policy.maxBytes(), policy.maxFiles())
            .anyMatch(limit -> limit != null && limit < 0)
        || (policy.historyBytes() != null && policy.historyBytes() < VolumePolicy.AS_SIZE)) {
      throw new UserError("A quota cannot be negative.");
    }
  }

  static void requireInRange(@Nullable Duration time) {
    if (time != null && (time.isNegative() || time.compareTo(LONGEST) > 0)) {
      throw new UserError("A time must be between zero and 100 years.");
    }
  }

  /** Returns every setting of a new volume. */
  static VolumeChange defaults(String server) {
    return all(VolumePolicy.DEFAULT, 0, 0, server);
  }

  /** Returns every setting that a volume has now. */
  static VolumeChange stored(Sql sql, long volume) throws SQLException {
    return sql.first(
            "SELECT history, feed, server, " + VolumePolicy.COLUMNS + " FROM volume WHERE id = ?",
            row -> all(VolumePolicy.read(row), row.getLong(1), row.getLong(2), row.getString(3)),
            volume)
        .orElseThrow(() -> new UserError(UserError.Code.NOT_FOUND, "The volume has been deleted."));
  }

  private static VolumeChange all(VolumePolicy policy, long history, long feed, String server) {
    return new VolumeChange(
        new VolumePolicy.Change(
            policy.maxBytes(),
            policy.maxFiles(),
            policy.compression(),
            policy.dedup(),
            policy.historyBytes(),
            policy.readOnly(),
            policy.relatime(),
            policy.snapshotDirectory()),
        Duration.ofNanos(history),
        Duration.ofNanos(feed),
        server);
  }

  /** Returns the settings that result from making this change to the given ones. */
  VolumeChange over(VolumeChange old) {
    return new VolumeChange(
        new VolumePolicy.Change(
            or(policy.maxBytes(), old.policy.maxBytes()),
            or(policy.maxFiles(), old.policy.maxFiles()),
            or(policy.compression(), old.policy.compression()),
            or(policy.dedup(), old.policy.dedup()),
            or(policy.historyBytes(), old.policy.historyBytes()),
            or(policy.readOnly(), old.policy.readOnly()),
            or(policy.relatime(), old.policy.relatime()),
            or(policy.snapshotDirectory(), old.policy.snapshotDirectory())),
        or(history, old.history),
        or(feed, old.feed),
        or(server, old.server));
  }

  private static <T> @Nullable T or(@Nullable T value, @Nullable T fallback) {
    return value != null ? value : fallback;
  }

  /** Makes the changes in the caller's transaction. */
  void apply(Sql sql, long volume, long now) throws SQLException {
    if (!policy.equals(VolumePolicy.Change.NONE)) {
      sql.execute(
          "SELECT set_policy(?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
          volume,
          policy.maxBytes(),
          policy.maxFiles(),
          policy.compression() == null ? null : policy.compression().toString(),
          policy.dedup(),
          policy.historyBytes(),
          policy.readOnly(),
          policy.relatime(),
          policy.snapshotDirectory(),
          now);
    }
    if (history != null || feed != null) {
      sql.execute(
          "SELECT set_retention(?, ?, ?, ?)",
          volume,
          history == null ? null : history.toNanos(),
          feed == null ? null : feed.toNanos(),
          now);
    }
    // This comes last, because the old server's beats wait from here until the commit.
    if (server != null) {
      sql.execute("SELECT move_volume(?, ?, ?)", volume, server, now);
    }
  }
}
