package pgnfs.store;

import java.sql.ResultSet;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;
import pgnfs.base.UserError;
import pgnfs.fs.FsException;
import pgnfs.fs.Name;
import pgnfs.fs.View;
import pgnfs.model.Compression;
import pgnfs.model.Room;

/**
 * How much a volume may hold, and how it stores that. A limit of zero is none.
 *
 * @param historyBytes the most that its window of history keeps, or {@link #AS_SIZE}
 * @param relatime whether reading a file moves its access time
 * @param snapshotDirectory the name under which clients find its snapshots, or empty for none
 */
public record VolumePolicy(
    long maxBytes,
    long maxFiles,
    Compression compression,
    boolean dedup,
    long historyBytes,
    boolean readOnly,
    boolean relatime,
    String snapshotDirectory) {
  /** Lets the limit on history follow {@code maxBytes}. */
  public static final long AS_SIZE = -1;

  public static final VolumePolicy DEFAULT =
      new VolumePolicy(
          0, 0, Compression.AUTO, false, AS_SIZE, false, true, View.SNAPSHOTS_NAME.toString());
  public static final String COLUMNS =
      "max_bytes, max_files, compression, dedup, history_size, read_only, relatime, snapshot_dir";

  /** New values for some of the settings. Null leaves one as it is. */
  public record Change(
      @Nullable Long maxBytes,
      @Nullable Long maxFiles,
      @Nullable Compression compression,
      @Nullable Boolean dedup,
      @Nullable Long historyBytes,
      @Nullable Boolean readOnly,
      @Nullable Boolean relatime,
      @Nullable String snapshotDirectory) {
    public static final Change NONE = new Change(null, null, null, null, null, null, null, null);

    public Change {
      try {
        if (snapshotDirectory != null && !snapshotDirectory.isEmpty()) {
          Name.of(snapshotDirectory);
        }
      } catch (FsException e) {
        throw new UserError(
            "The directory of snapshots needs a name of at most 255 bytes, with no slash, other than . and ..");
      }
    }
  }

  /** Reads a row that has {@link #COLUMNS}. */
  public static VolumePolicy read(ResultSet row) throws SQLException {
    return new VolumePolicy(
        row.getLong("max_bytes"),
        row.getLong("max_files"),
        Compression.named(row.getString("compression")),
        row.getBoolean("dedup"),
        row.getLong("history_size"),
        row.getBoolean("read_only"),
        row.getBoolean("relatime"),
        row.getString("snapshot_dir"));
  }

  /** Returns the limit on history that is in force. */
  public long historyLimit() {
    return historyBytes == AS_SIZE ? maxBytes : historyBytes;
  }

  /** Returns what is left of the limits beyond some usage. */
  public Room roomBeyond(long usedBytes, long usedFiles) {
    return new Room(
        maxBytes == 0 ? Room.AMPLE.bytes() : maxBytes - usedBytes,
        maxFiles == 0 ? Room.AMPLE.files() : maxFiles - usedFiles);
  }
}
