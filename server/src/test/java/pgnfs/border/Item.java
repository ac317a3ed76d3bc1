package pgnfs.border;

import java.util.Locale;

/** The files that each volume of a {@link Site} has. */
enum Item {
  ROOT,
  FILE,
  /** A second regular file. */
  SPARE,
  LINK,
  DIRECTORY;

  String fileName() {
    return name().toLowerCase(Locale.ROOT);
  }
}
