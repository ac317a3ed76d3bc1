package pgnfs.replica;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import pgnfs.base.Bytes;
import pgnfs.fs.VolumeName;
import pgnfs.store.VolumePolicy;

/** The volume that is copied. Replication changes nothing of it but its marks. */
record Source(Link link, long id, long pool) {
  private static final String DECLARE =
      """
      DECLARE changes NO SCROLL CURSOR WITH HOLD FOR
      SELECT r.*, b.length, b.codec, b.checksum
        FROM rows_to_send(?, ?, ?, ?) r
        LEFT JOIN LATERAL (SELECT * FROM blob WHERE pool_id = ? AND id = r.blob_id LIMIT 1) b ON true
       WHERE (r.inode_id, r.start, r.name) > (?, ?, ?)
       ORDER BY r.inode_id, r.start, r.name""";

  static Source find(Link link, VolumeName name) {
    return link.run(
        sql ->
            sql.one(
                "SELECT v, pool_of(v) FROM volume_for(?, false) v",
                row -> new Source(link, row.getLong(1), row.getLong(2)),
                name.value()));
  }

  VolumePolicy policy() {
    return link.run(
        sql ->
            sql.one(
                "SELECT " + VolumePolicy.COLUMNS + " FROM the_volume(?)", VolumePolicy::read, id));
  }

  Map<String, Snapshot> snapshots() {
    return Snapshot.allOf(link, id);
  }

  /** Marks the present. */
  void mark(String mark) {
    link.run(sql -> sql.execute("SELECT add_mark(?, ?, NULL, NULL)", id, mark));
  }

  /** Marks a snapshot's point, unless that has been deleted. */
  Optional<Snapshot> mark(String mark, Snapshot at) {
    link.run(
        sql -> sql.execute("SELECT add_mark(?, ?, ?, ?)", id, mark, at.name(), at.changeSet()));
    return has(List.of(mark))
        ? Optional.of(new Snapshot(mark, at.position(), at.changeSet(), at.time(), 0, null))
        : Optional.empty();
  }

  /** Tells whether the volume and some of its snapshots are still there. */
  boolean has(List<String> snapshots) {
    String query =
        """
        SELECT count(*)
          FROM unnest(?::text[]) wanted, LATERAL (SELECT FROM snapshot WHERE volume_id = ? AND name = wanted COLLATE "C" LIMIT 1) s
         WHERE EXISTS (SELECT FROM volume WHERE id = ? AND name IS NOT NULL)""";
    return link.run(sql -> sql.number(query, snapshots.toArray(String[]::new), id, id))
        == snapshots.size();
  }

  void drop(List<String> marks) {
    if (!marks.isEmpty()) {
      link.run(sql -> sql.execute("SELECT drop_snapshots(?, ?)", id, marks.toArray(String[]::new)));
    }
  }

  void applyJournal() {
    link.run(sql -> sql.execute("SELECT apply_journal(?)", id));
  }

  /**
   * Hands over in batches the rows after a key that differ between two positions. The database
   * keeps the list, and meanwhile holds no transaction open.
   */
  void changes(
      long from, long to, Change.Kind kind, Change.Key after, Consumer<List<Change>> sink) {
    link.run(
        sql ->
            sql.execute(
                DECLARE,
                id,
                from,
                to,
                kind.number,
                pool,
                after.inode(),
                after.start(),
                after.name()));
    for (boolean more = true; more; ) {
      List<Change> batch =
          link.run(sql -> sql.list("FETCH " + kind.batch + " FROM changes", Source::readChange));
      if (!batch.isEmpty()) {
        sink.accept(batch);
      }
      more = batch.size() == kind.batch;
    }
    link.run(sql -> sql.execute("CLOSE changes"));
  }

  /** Reads blobs, and verifies them. */
  List<Change.Contents> contents(List<Change.BlobId> blobs) {
    String query =
        """
        SELECT coalesce(sums, ''), coalesce(plain, packed, '')
          FROM unnest(?::bigint[]) number
          LEFT JOIN LATERAL (SELECT * FROM blob WHERE pool_id = ? AND id = number LIMIT 1) b ON true""";
    Iterator<Change.BlobId> wanted = blobs.iterator();
    long[] ids = blobs.stream().mapToLong(Change.BlobId::id).toArray();
    List<Change.Contents> found =
        link.run(
            sql ->
                sql.list(
                    query,
                    row ->
                        new Change.Contents(
                            wanted.next(),
                            Bytes.wrap(row.getBytes(1)),
                            Bytes.wrap(row.getBytes(2))),
                    ids,
                    pool));
    if (!found.stream().allMatch(each -> each.stored().sha256().equals(each.blob().checksum()))) {
      throw new Damage();
    }
    return found;
  }

  private static Change readChange(ResultSet row) throws SQLException {
    Long blob = row.getObject(5, Long.class);
    byte[] checksum = row.getBytes(8);
    if (blob != null && checksum == null) {
      throw new Damage();
    }
    return new Change(
        Change.Key.read(row),
        row.getString(4),
        blob == null
            ? null
            : new Change.BlobId(blob, row.getInt(6), row.getInt(7), Bytes.wrap(checksum)));
  }

  /** The bytes of a file are missing, or do not match their checksum. */
  static final class Damage extends RuntimeException {}
}
