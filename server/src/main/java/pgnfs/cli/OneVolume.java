package pgnfs.cli;

import pgnfs.admin.VolumeAdmin;
import pgnfs.admin.VolumeHistory;
import pgnfs.fs.VolumeName;
import picocli.CommandLine.Parameters;

/** The session of a command whose first argument is a volume. */
class OneVolume extends Session {
  static final String POINT =
      "a snapshot's name, or an instant such as '@2026-12-25 10:00' or '@10m ago'";

  @Parameters(index = "0", paramLabel = "VOLUME", description = "The volume's name.")
  @SuppressWarnings("NullAway.Init") // The parser requires it.
  VolumeName volume;

  VolumeAdmin admin() {
    return new VolumeAdmin(database(), volume, database().clock());
  }

  VolumeHistory history() {
    return history(volume);
  }

  /**
   * An instant with a time of day, or an age, needs no "@". A mere word or date may be a mistyped
   * name.
   */
  String point(String typed) {
    return history().resolve(typed, /* mayLackAt= */ typed.contains(" ") || typed.contains(":"));
  }

  /** Names a point in a sentence. */
  static String describe(String point) {
    return point.startsWith("@") ? point.substring(1) : "the snapshot " + point;
  }
}
