package pgnfs.base;

import java.util.Locale;

/** Writes a number of bytes for people to read. */
public final class Sizes {
  /** The letters of the powers of 1024. */
  public static final String UNITS = "KMGTP";

  private Sizes() {}

  /** Returns a size such as 1.5 GiB. */
  public static String format(long bytes) {
    int power = Math.min((63 - Long.numberOfLeadingZeros(bytes | 1)) / 10, UNITS.length());
    return power == 0
        ? bytes + " B"
        : String.format(
            Locale.ROOT,
            "%.1f %ciB",
            bytes / (double) (1L << (10 * power)),
            UNITS.charAt(power - 1));
  }
}
