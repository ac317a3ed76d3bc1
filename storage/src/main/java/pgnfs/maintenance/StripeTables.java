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
import pgnfs.fs.VolumeId;
import pgnfs.model.Extent;
import pgnfs.model.Stripe;
import pgnfs.store.RowList;

/** The statements that find a volume's fragmented stripes, and put merged ones in their place. */
public final class StripeTables {
  /** About how many extents a step of a search looks at. */
  public static final int SURVEYED_EXTENTS = 2000;

  /**
   * A step of a search.
   *
   * @param last the stripe to go on after, or null at the end
   */
  public record Survey(List<Stripe.Key> untidy, Stripe.@Nullable Key last) {}

  /** A stripe's extents, and the position of the last commit that wrote any. */
  public record Found(List<Extent> extents, long newest) {}

  private final Database database;
  private final long volume;
  private final InstantSource clock;

  public StripeTables(Database database, VolumeId volume, InstantSource clock) {
    this.database = database;
    this.volume = volume.value();
    this.clock = clock;
  }

  /** Looks through some stripes after one, for those that are untidy and settled by a position. */
  public Survey survey(Stripe.Key after, long settled) {
    return database.runBulk(
        sql -> {
          Optional<Stripe.Key> last =
              sql.first(
                  """
          SELECT inode_id, start >> 20
            FROM extent
           WHERE volume_id = ? AND (inode_id, start) > (?, ?)
           ORDER BY inode_id, start
          OFFSET ? LIMIT 1""",
                  StripeTables::key,
                  volume,
                  after.inode(),
                  endOf(after),
                  SURVEYED_EXTENTS);
          Stripe.Key upto = last.orElse(new Stripe.Key(Long.MAX_VALUE, 0));
          return new Survey(
              sql.list(
                  "SELECT * FROM untidy_stripes(?, ?, ?, ?, ?, ?) ORDER BY inode, stripe",
                  StripeTables::key,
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
  public Found read(Stripe.Key stripe) {
    List<Map.Entry<Extent, Long>> rows =
        database.runBulk(
            sql ->
                sql.list(
                    """
        SELECT start, length, blob_id, blob_offset, since
          FROM extent
         WHERE volume_id = ? AND inode_id = ? AND start BETWEEN ? AND ?
           AND EXISTS (SELECT FROM inode WHERE volume_id = ? AND id = ?)
         ORDER BY start""",
                    row ->
                        Map.entry(
                            new Extent(
                                row.getLong(1), row.getInt(2), row.getLong(3), row.getInt(4)),
                            row.getLong(5)),
                    volume,
                    stripe.inode(),
                    Stripe.startOf(stripe.index()),
                    endOf(stripe),
                    volume,
                    stripe.inode()));
    return new Found(
        rows.stream().map(Map.Entry::getKey).toList(),
        rows.stream().mapToLong(Map.Entry::getValue).max().orElse(0));
  }

  /** Maps a stripe onto uploaded blobs, unless it has changed since it was found. */
  public boolean replace(long inode, Found old, List<Extent> extents) {
    var rows = new RowList();
    extents.forEach(extent -> rows.addExtent(volume, inode, extent, 0));
    return database.runBulk(
        sql ->
            sql.one(
                "SELECT replace_stripe(?, ?, ?, ?)",
                row -> row.getBoolean(1),
                rows.toText(),
                old.extents().size(),
                old.newest(),
                Nanos.of(clock.instant())));
  }

  private static long endOf(Stripe.Key stripe) {
    return Stripe.startOf(stripe.index()) + (Stripe.SIZE - 1);
  }

  private static Stripe.Key key(ResultSet row) throws SQLException {
    return new Stripe.Key(row.getLong(1), row.getLong(2));
  }
}
