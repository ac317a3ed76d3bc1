package pgnfs.model;

import java.util.Locale;

/** How a volume stores new contents. Whatever was stored before stays readable. */
public enum Compression {
  OFF,
  /** PostgreSQL's lz4 where it has that, and otherwise none. SQL can read either. */
  AUTO,
  /** The best ratio, at the price that SQL cannot read the contents. */
  ZSTD;

  public static Compression named(String name) {
    return valueOf(name.toUpperCase(Locale.ROOT));
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
