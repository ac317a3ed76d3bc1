package pgnfs.export;

import pgnfs.fs.VolumeName;

/** What a rule is for, as the first word of its entry says. */
public record ExportPath(String text) {
  /** Every volume that is mounted by its name. */
  public static final ExportPath EVERY_VOLUME = new ExportPath("/");

  /** Every claim, for whoever has its key. No other rule reaches a claim. */
  public static final ExportPath KEYS = new ExportPath("@keys");

  public static ExportPath of(VolumeName volume) {
    return new ExportPath("/" + volume);
  }

  boolean includes(ExportPath other) {
    return equals(other) || (equals(EVERY_VOLUME) && !other.equals(KEYS));
  }

  /** Names it in a sentence. */
  String describe() {
    if (equals(KEYS)) {
      return "each claim whose key they have";
    }
    return equals(EVERY_VOLUME) ? "every volume" : text;
  }
}
