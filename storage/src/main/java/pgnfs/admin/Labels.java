package pgnfs.admin;

import com.google.common.base.Ascii;
import java.util.HexFormat;
import java.util.concurrent.ThreadLocalRandom;

/** Turns any text into a name that is valid for both a volume and a snapshot. */
final class Labels {
  private static final int MAX_LENGTH = 128;

  private Labels() {}

  static String plain(String label) {
    return cut(label, MAX_LENGTH);
  }

  /** Returns a name for when the plain one is taken. */
  static String unique(String label) {
    String ending = ending();
    return cut(label, MAX_LENGTH - ending.length()) + ending;
  }

  /** No name in Kubernetes has an underscore, so no claim's plain name has such an ending. */
  static String ending() {
    return "_" + HexFormat.of().toHexDigits(ThreadLocalRandom.current().nextInt());
  }

  private static String cut(String label, int length) {
    String name = label.replaceAll("[^A-Za-z0-9._-]+", "-").replaceFirst("^[._-]+", "");
    return name.isEmpty() ? "unnamed" : Ascii.truncate(name, length, "");
  }
}
