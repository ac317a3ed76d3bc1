package pgnfs.store;

import java.sql.ResultSet;
import java.sql.SQLException;

/**
 * The bytes that a volume's contents take in the database, after compression and deduplication.
 * What forks share counts for one of them.
 *
 * @param held the part of {@code stored} that only its snapshots and history need
 * @param shared the part of {@code stored} that its origin or its forks use too
 */
public record Space(long stored, long held, long shared) {
  public static final Space NONE = new Space(0, 0, 0);

  /** Reads the columns of the same names. */
  public static Space read(ResultSet row) throws SQLException {
    return new Space(row.getLong("stored"), row.getLong("held"), row.getLong("shared"));
  }

  /** Returns what deleting the volume would free. */
  public long alone() {
    return stored - shared;
  }

  public Space plus(Space other) {
    return new Space(stored + other.stored, held + other.held, shared + other.shared);
  }
}
