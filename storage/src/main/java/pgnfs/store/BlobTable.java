package pgnfs.store;

import com.google.common.collect.ImmutableMap;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.LongStream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import pgnfs.base.Bytes;
import pgnfs.db.Database;
import pgnfs.db.DatabaseException;
import pgnfs.db.Sql;
import pgnfs.fs.FsError;
import pgnfs.fs.FsException;
import pgnfs.fs.VolumeId;
import pgnfs.model.Blob;
import pgnfs.model.BlobPart;

/** Reads and uploads a volume's blobs. */
public final class BlobTable {
  private static final Logger LOG = LoggerFactory.getLogger(BlobTable.class);

  /** Says that a file has an extent at an offset which is all of a blob with these bytes. */
  public record Expected(long inode, long start, StoredBlob blob) {}

  private final Database database;
  private final Sql.Runner reader;
  private final long volume;

  public BlobTable(Database database, VolumeId volume) {
    this(database, database::runBulk, volume);
  }

  /** Reads go through the runner, and changes to the database. */
  BlobTable(Database database, Sql.Runner reader, VolumeId volume) {
    this.database = database;
    this.reader = reader;
    this.volume = volume.value();
  }

  /** Returns the blobs that exist. One that is damaged is an I/O error. */
  public List<Blob> read(long[] ids) {
    return stored(ids).entrySet().stream()
        .map(row -> new Blob(row.getKey(), verified(row.getKey(), row.getValue()::decode)))
        .toList();
  }

  /**
   * Like {@link #read}, for a range of each of some different blobs. A part may have more than
   * that.
   */
  public List<BlobPart> readParts(List<BlobPart.Wanted> wanted) {
    Map<Long, StoredBlob> rows =
        query(
            """
        SELECT id, codec, length, checksum, coalesce(sums, ''),
               coalesce(CASE WHEN sums IS NULL OR (first = 0 AND count >= length) THEN data
                              ELSE substr(data, first + 1, count) END, '')
          FROM unnest(?::bigint[], ?::integer[], ?::integer[]) wanted (blob_id, first, count),
               LATERAL (SELECT *, coalesce(plain, packed) AS data FROM blob
                         WHERE pool_id = pool_of(?) AND id = blob_id LIMIT 1) found""",
            wanted.stream().mapToLong(BlobPart.Wanted::blob).toArray(),
            wanted.stream().mapToInt(BlobPart.Wanted::offset).toArray(),
            wanted.stream().mapToInt(BlobPart.Wanted::length).toArray(),
            volume);
    List<BlobPart> parts = new ArrayList<>();
    for (BlobPart.Wanted range : wanted) {
      StoredBlob row = rows.get(range.blob());
      if (row != null) {
        parts.add(verified(range.blob(), () -> row.decodePart(range)));
      }
    }
    return parts;
  }

  /** Returns the blobs that exist, by id and not yet verified. */
  public Map<Long, StoredBlob> stored(long[] ids) {
    return query(
        """
        SELECT id, codec, length, checksum, coalesce(sums, ''), coalesce(plain, packed, '')
          FROM unnest(?::bigint[]) number, LATERAL (SELECT * FROM blob WHERE pool_id = pool_of(?) AND id = number LIMIT 1) found""",
        LongStream.of(ids).distinct().toArray(),
        volume);
  }

  /**
   * Returns the files that are not as expected. The database hashes the stored bytes, so they need
   * not travel, and a damaged blob equals nothing.
   */
  public List<Long> filesThatLack(List<Expected> all) {
    if (all.isEmpty()) {
      return List.of();
    }
    try {
      return reader.run(
          sql ->
              sql.list(
                  """
                  SELECT w.number
                    FROM unnest(?::bigint[], ?::bigint[], ?::integer[], ?::bytea[]) w (number, first, count, hash)
                    LEFT JOIN LATERAL extents_at(?, latest(), w.number, w.first, w.first + 1, 1) x ON x.start = w.first
                    LEFT JOIN LATERAL (SELECT * FROM blob WHERE pool_id = pool_of(?) AND id = x.blob_id LIMIT 1) b ON true
                   WHERE (x.length = w.count AND x.blob_offset = 0 AND b.checksum = w.hash
                          AND sha256(coalesce(b.plain, b.packed)) = w.hash) IS NOT TRUE""",
                  row -> row.getLong(1),
                  all.stream().mapToLong(Expected::inode).toArray(),
                  all.stream().mapToLong(Expected::start).toArray(),
                  all.stream().mapToInt(each -> each.blob().length()).toArray(),
                  all.stream().map(each -> each.blob().checksum().toArray()).toArray(byte[][]::new),
                  volume,
                  volume));
    } catch (DatabaseException e) {
      if (!e.isCorruption()) {
        throw e;
      }
      // The error does not say which blob PostgreSQL cannot read.
      return all.size() == 1
          ? List.of(all.get(0).inode())
          : all.stream().flatMap(each -> filesThatLack(List.of(each)).stream()).toList();
    }
  }

  /**
   * Stores a blob ahead of the commit that refers to it, and returns its id: the one given, or in a
   * volume that deduplicates perhaps that of an equal blob.
   *
   * @param durable whether to wait for the disk. If not, the commit flushes the database's log up
   *     to here, and fails if a crash lost the blob first
   */
  public long upload(long id, StoredBlob blob, boolean durable) {
    database.reserve().requireRoom();
    return database.runBulk(
        sql ->
            sql.one(
                "SELECT upload_blob(?, ?, ?, ?, ?, ?, ?, ?, ?)",
                row -> row.getLong(1),
                volume,
                id,
                blob.codec(),
                blob.length(),
                blob.checksum(),
                blob.stored(),
                blob.sums(),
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

  private Map<Long, StoredBlob> query(String query, Object... values) {
    try {
      List<Map.Entry<Long, StoredBlob>> rows =
          reader.run(sql -> sql.list(query, BlobTable::row, values));
      return ImmutableMap.copyOf(rows);
    } catch (DatabaseException e) {
      if (e.isCorruption()) {
        LOG.error("PostgreSQL cannot read a blob of volume {}: {}", volume, e.getMessage());
        throw new FsException(FsError.IO, e);
      }
      throw e;
    }
  }

  private static Map.Entry<Long, StoredBlob> row(ResultSet row) throws SQLException {
    return Map.entry(
        row.getLong(1),
        new StoredBlob(
            row.getInt(2),
            row.getInt(3),
            Bytes.wrap(row.getBytes(4)),
            Bytes.wrap(row.getBytes(5)),
            Bytes.wrap(row.getBytes(6))));
  }

  private <T> T verified(long id, Supplier<T> decoder) {
    try {
      return decoder.get();
    } catch (FsException e) {
      LOG.error("Blob {} of volume {} is damaged. pgnfs check --data names its files.", id, volume);
      throw e;
    }
  }
}
