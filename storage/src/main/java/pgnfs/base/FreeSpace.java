package pgnfs.base;

/** Measures a database's disk, which is possible only on the database's own machine. */
public interface FreeSpace {
  /** Returns by how much the tables may grow. It is negative if they have taken too much. */
  long bytes();

  /** Like comparing with {@link #bytes}, but may be cheaper. */
  default boolean has(long wanted) {
    return bytes() >= wanted;
  }
}
