package pgnfs.bench.layout;

import static com.google.common.base.Verify.verify;

import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import pgnfs.base.Bytes;

/**
 * pgnfs's layout, on copies of its own tables: blobs with a checksum, and extents that map them.
 * The size of the largest blob can be chosen here, while in pgnfs it is 1 MiB.
 */
public final class Blobs implements Store {
  private final Scratch scratch;
  private final int largest;
  private long lastId;

  public Blobs(Scratch scratch, int largest) throws SQLException {
    this.scratch = scratch;
    this.largest = largest;
    scratch.execute(
        """
        DROP TABLE IF EXISTS extent, blob;
        CREATE TABLE blob (LIKE pgnfs_store.blob INCLUDING ALL) WITH (toast_tuple_target = 4080);
        CREATE TABLE extent (LIKE pgnfs_store.extent INCLUDING ALL,
                             FOREIGN KEY (volume_id, blob_id) REFERENCES blob)""");
  }

  @Override
  public void write(int file, Bytes contents) throws SQLException {
    append(file, 0, contents);
  }

  /** Writes at the end of a file. */
  public void append(int file, long end, Bytes data) throws SQLException {
    try (PreparedStatement insert =
        scratch.prepare(
            """
            WITH stored AS (
              INSERT INTO blob (pool_id, id, length, codec, indexed, checksum, plain)
              VALUES (0, ?, ?, 0, false, ?, ?)
              RETURNING id, length)
            INSERT INTO extent (volume_id, inode_id, start, blob_id, length, blob_offset, since)
            SELECT 0, ?, ?, id, length, 0, 0 FROM stored""")) {
      for (int at = 0; at < data.length(); at += largest) {
        Bytes blob = data.slice(at, Math.min(largest, data.length() - at));
        Scratch.bind(
            insert,
            ++lastId,
            blob.length(),
            blob.sha256().toArray(),
            blob.toArray(),
            file,
            end + at);
        insert.addBatch();
      }
      scratch.commit(insert::executeBatch);
    }
  }

  @Override
  public int read(int file) throws SQLException {
    return read(file, 0, Long.MAX_VALUE).crc32c();
  }

  /**
   * Reads a range of a file whose writes were multiples of the largest blob. As in pgnfs, each blob
   * is fetched whole, or its checksum could not be verified.
   */
  public Bytes read(int file, long from, long to) throws SQLException {
    long first = from - from % largest;
    List<Bytes> blobs = new ArrayList<>();
    try (PreparedStatement query =
            scratch.prepare(
                """
                SELECT b.checksum, b.plain
                  FROM extent e,
                       LATERAL (SELECT * FROM blob WHERE pool_id = 0 AND id = e.blob_id LIMIT 1) b
                 WHERE e.volume_id = 0 AND e.inode_id = ? AND e.start >= ? AND e.start < ?
                 ORDER BY e.start""",
                file,
                first,
                to);
        ResultSet rows = query.executeQuery()) {
      while (rows.next()) {
        Bytes blob = Bytes.wrap(rows.getBytes(2));
        verify(blob.sha256().equals(Bytes.wrap(rows.getBytes(1))), "a blob is damaged");
        blobs.add(blob);
      }
    }
    Bytes whole = blobs.size() == 1 ? blobs.get(0) : Bytes.concat(blobs);
    int skipped = (int) (from - first);
    return whole.slice(skipped, (int) Math.min(to - from, whole.length() - skipped));
  }

  /** Drops the blobs too, which pgnfs leaves to a sweep. */
  @Override
  public void delete(int file) throws SQLException {
    try (PreparedStatement delete =
        scratch.prepare(
            """
            WITH gone AS (DELETE FROM extent WHERE volume_id = 0 AND inode_id = ? RETURNING blob_id)
            DELETE FROM blob WHERE pool_id = 0 AND id = ANY (ARRAY(SELECT blob_id FROM gone))""",
            file)) {
      verify(delete.executeUpdate() > 0, "there is no file %s", file);
    }
  }
}
