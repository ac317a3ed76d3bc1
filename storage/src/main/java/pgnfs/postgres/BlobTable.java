package pgnfs.postgres;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import pgnfs.fs.Bytes;
import pgnfs.fs.FsError;
import pgnfs.fs.FsException;
import pgnfs.fs.VolumeId;
import pgnfs.tree.Blob;

/** Reads and uploads a volume's blobs. */
public final class BlobTable {
  private static final Logger LOG = LoggerFactory.getLogger(BlobTable.class);

  private final Database database;
  private final long volume;

  public BlobTable(Database database, VolumeId volume) {
    this.database = database;
    this.volume = volume.value();
  }

  /** Returns the blobs that exist. One whose checksum is wrong is an I/O error. */
  public List<Blob> read(long[] ids) {
    return database.runBulk(
        sql ->
            sql.list(
                "SELECT id, checksum, data FROM blob WHERE volume_id = ? AND id = ANY (?)",
                this::verified,
                volume,
                ids));
  }

  /**
   * Inserts a blob without waiting for the disk. The commit that refers to it flushes the
   * database's log up to that point, and fails on the foreign key if a crash lost the blob first.
   */
  public void upload(Blob blob) {
    database.runBulk(
        sql ->
            sql.execute(
                """
                INSERT INTO blob (volume_id, id, checksum, data)
                SELECT ?, ?, ?, ?
                  FROM set_config('synchronous_commit', 'off', true)""",
                volume,
                blob.id(),
                blob.data().sha256(),
                blob.data()));
  }

  private Blob verified(ResultSet row) throws SQLException {
    var blob = new Blob(row.getLong(1), Bytes.wrap(row.getBytes(3)));
    if (!blob.data().sha256().equals(Bytes.wrap(row.getBytes(2)))) {
      LOG.error("Blob {} of volume {} is damaged: its checksum is wrong.", blob.id(), volume);
      throw new FsException(FsError.IO);
    }
    return blob;
  }
}
