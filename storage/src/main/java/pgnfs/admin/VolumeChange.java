package pgnfs.admin;

import java.sql.SQLException;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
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

  /** Makes the changes in the caller's transaction. */
  void apply(Sql sql, long volume, long now) throws SQLException {
    if (!policy.equals(VolumePolicy.Change.NONE)) {
      sql.execute(
          "SELECT set_policy(?, ?, ?, ?, ?, ?)",
          volume,
          policy.maxBytes(),
          policy.maxFiles(),
          policy.compression() == null ? null : policy.compression().toString(),
          policy.dedup(),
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
