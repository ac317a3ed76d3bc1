package pgnfs.postgres;

import com.google.common.collect.ImmutableMap;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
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

  /** Returns the blobs that exist. One that is damaged is an I/O error. */
  public List<Blob> read(long[] ids) {
    List<Blob> blobs = new ArrayList<>();
    stored(ids).forEach((id, blob) -> blobs.add(new Blob(id, decode(id, blob))));
    return blobs;
  }

  /** Returns the blobs that exist, by id and not yet verified. */
  public Map<Long, StoredBlob> stored(long[] ids) {
    try {
      return ImmutableMap.copyOf(
          database.<List<Map.Entry<Long, StoredBlob>>>runBulk(
              sql ->
                  sql.list(
                      """
            SELECT id, codec, length, checksum, coalesce(plain, packed, '')
              FROM blob
             WHERE volume_id = ? AND id = ANY (?)""",
                      row ->
                          Map.entry(
                              row.getLong(1),
                              new StoredBlob(
                                  row.getInt(2),
                                  row.getInt(3),
                                  Bytes.wrap(row.getBytes(4)),
                                  Bytes.wrap(row.getBytes(5)))),
                      volume,
                      ids)));
    } catch (DatabaseException e) {
      if (e.isCorruption()) {
        LOG.error(
            "PostgreSQL cannot read one of the blobs {} of volume {}: {}",
            ids,
            volume,
            e.getMessage());
        throw new FsException(FsError.IO, e);
      }
      throw e;
    }
  }

  /**
   * Stores a blob ahead of the commit that refers to it, and returns its id: the one given, or in a
   * volume that deduplicates perhaps that of an equal blob.
   *
   * @param durable whether to wait for the disk. If not, the commit flushes the database's log up
   *     to here, and fails on the foreign key if a crash lost the blob first
   */
  public long upload(long id, StoredBlob blob, boolean durable) {
    return database.runBulk(
        sql ->
            sql.one(
                "SELECT upload_blob(?, ?,  ?, ?, ?, ?, ?, ?)",
                row -> row.getLong(1),
                volume,
                id,
                blob.codec(),
                blob.length(),
                blob.checksum(),
                blob.stored(),
                StoredBlob.mayCompress(blob.stored()),
                durable));
  }

  /** Lets the sweep have the uploads of more than some age, which no commit has referred to. */
  public void abandonUploads(Duration age) {
    database.run(
        sql ->
            sql.execute(
                "SELECT abandon_uploads(?, make_interval(secs => ?))", volume, age.toSeconds()));
  }

  private Bytes decode(long id, StoredBlob blob) {
    try {
      return blob.decode();
    } catch (FsException e) {
      LOG.error("Blob {} of volume {} is damaged. pgnfs check --data names its files.", id, volume);
      throw e;
    }
  }
}
