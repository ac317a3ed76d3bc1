package pgnfs.maintenance;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import pgnfs.base.Nanos;
import pgnfs.db.Database;
import pgnfs.model.Chunk;
import pgnfs.model.Extent;
import pgnfs.store.RowList;

/** The statements that find a volume's fragmented chunks, and put merged ones in their place. */
record ChunkTables(Database database, long volume, InstantSource clock) {
  /** About how many extents a step of a search looks at. */
  static final int SURVEYED_EXTENTS = 2000;

  /** A chunk can have a million extents, so only this many are loaded and merged at once. */
  static final int MERGED_EXTENTS = 16_384;

  /**
   * A step of a search.
   *
   * @param last the chunk to go on after, or null at the end
   */
  record Survey(List<Chunk.Key> untidy, Chunk.@Nullable Key last) {}

  /** A chunk's first extents, and the position of the last commit that wrote any. */
  record Found(List<Extent> extents, long newest) {
    boolean mayHaveMore() {
      return extents.size() == MERGED_EXTENTS;
    }
  }

  /** Looks through some chunks after one, for those that are untidy and settled by a position. */
  Survey survey(Chunk.Key after, long settled) {
    return database.runBulk(
        sql -> {
          Optional<Chunk.Key> last =
              sql.first(
                  """
          SELECT inode_id, start >> 20
            FROM extent
           WHERE volume_id = ? AND (inode_id, start) > (?, ?)
           ORDER BY inode_id, start
          OFFSET ? LIMIT 1""",
                  ChunkTables::key,
                  volume,
                  after.inode(),
                  endOf(after),
                  SURVEYED_EXTENTS);
          Chunk.Key upto = last.orElse(new Chunk.Key(Long.MAX_VALUE, 0));
          return new Survey(
              sql.list(
                  "SELECT * FROM untidy_chunks(?, ?, ?, ?, ?, ?) ORDER BY inode, chunk",
                  ChunkTables::key,
                  volume,
                  after.inode(),
                  endOf(after),
                  upto.inode(),
                  endOf(upto),
                  settled),
              last.orElse(null));
        });
  }

  /** Finds no extents if the file has been deleted. */
  Found read(Chunk.Key chunk) {
    List<Map.Entry<Extent, Long>> rows =
        database.runBulk(
            sql ->
                sql.list(
                    """
        SELECT start, length, blob_id, blob_offset, since
          FROM extent
         WHERE volume_id = ? AND inode_id = ? AND start BETWEEN ? AND ?
           AND EXISTS (SELECT FROM inode WHERE volume_id = ? AND id = ?)
         ORDER BY start LIMIT ?""",
                    row ->
                        Map.entry(
                            new Extent(
                                row.getLong(1), row.getInt(2), row.getLong(3), row.getInt(4)),
                            row.getLong(5)),
                    volume,
                    chunk.inode(),
                    Chunk.startOf(chunk.index()),
                    endOf(chunk),
                    volume,
                    chunk.inode(),
                    MERGED_EXTENTS));
    return new Found(
        rows.stream().map(Map.Entry::getKey).toList(),
        rows.stream().mapToLong(Map.Entry::getValue).max().orElse(0));
  }

  /** Maps what was found of a chunk onto uploaded blobs, unless that has changed since. */
  boolean replace(long inode, Found old, List<Extent> extents) {
    var rows = new RowList();
    extents.forEach(extent -> rows.addExtent(volume, inode, extent, 0));
    return database.runBulk(
        sql ->
            sql.one(
                "SELECT replace_chunk(?, ?, ?, ?)",
                row -> row.getBoolean(1),
                rows.toText(),
                old.extents().size(),
                old.newest(),
                Nanos.of(clock.instant())));
  }

  private static long endOf(Chunk.Key chunk) {
    return Chunk.startOf(chunk.index()) + (Chunk.SIZE - 1);
  }

  private static Chunk.Key key(ResultSet row) throws SQLException {
    return new Chunk.Key(row.getLong(1), row.getLong(2));
  }
}
