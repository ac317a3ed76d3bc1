package pgnfs.replica;

import java.sql.ResultSet;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;
import pgnfs.base.Bytes;

/**
 * A row on its way from the source to the copy's table {@code incoming}.
 *
 * @param version null for one that has gone
 * @param blob for an extent, the source's blob
 */
record Change(Key key, @Nullable String version, @Nullable BlobId blob) {
  /** The table of a row. Rows travel in this order, and within a kind by their keys. */
  enum Kind {
    INODE(1, 1000),
    ENTRY(2, 2000),
    XATTR(3, 64),
    EXTENT(4, 1000);

    final int number;

    /** So many of the largest rows take 16 MiB at most. */
    final int batch;

    Kind(int number, int batch) {
      this.number = number;
      this.batch = batch;
    }
  }

  record Key(long inode, long start, Bytes name) {
    static final Key BEFORE_ALL = new Key(0, 0, Bytes.EMPTY);

    static Key read(ResultSet row) throws SQLException {
      return new Key(row.getLong(1), row.getLong(2), Bytes.wrap(row.getBytes(3)));
    }
  }

  /** A blob's id at the source, and what tells it from all others on either side. */
  record BlobId(long id, int length, int codec, Bytes checksum) {}

  /** A blob with its bytes as they are stored. */
  record Contents(BlobId blob, Bytes sums, Bytes stored) {}
}
