package pgnfs.maintenance;

import java.util.Locale;

/** The kinds of maintenance, in an order in which each can free what those before have let go. */
public enum Task {
  /** Deletes the rows of a deleted volume. */
  PURGE,
  /** Deletes the extents of deleted large files. */
  CLEAR,
  /** Deletes history that no snapshot and no window needs. */
  EXPIRE,
  /** Rewrites fragmented chunks. */
  MERGE,
  /** Drops blobs that nothing refers to. */
  SWEEP,
  /** Vacuums or analyzes the tables that have changed much. */
  VACUUM,
  /** Vacuums and analyzes all tables. */
  VACUUM_ALL;

  /** The name in records and metrics. */
  public String label() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }
}
