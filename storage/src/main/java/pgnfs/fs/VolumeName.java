package pgnfs.fs;

import java.util.regex.Pattern;

/** The name that a volume is mounted by. It needs no quotes in a path, a URL or an exports file. */
public record VolumeName(String value) {
  private static final Pattern VALID = Pattern.compile("[A-Za-z0-9][A-Za-z0-9._-]{0,127}");

  public VolumeName {
    if (!isValid(value)) {
      throw new IllegalArgumentException(
          "A volume name has 1 to 128 letters, digits, dots, dashes or underscores,"
              + " and starts with a letter or digit.");
    }
  }

  public static boolean isValid(String text) {
    return VALID.matcher(text).matches();
  }

  @Override
  public String toString() {
    return value;
  }
}
