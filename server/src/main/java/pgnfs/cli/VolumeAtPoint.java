package pgnfs.cli;

import org.jspecify.annotations.Nullable;
import pgnfs.fs.VolumeName;

/**
 * An argument of the form {@code VOLUME[@POINT]}, in which an instant needs no second "@".
 *
 * @param typed the point as it was given
 */
record VolumeAtPoint(VolumeName volume, @Nullable String typed) {
  static VolumeAtPoint parse(String text) {
    String[] parts = text.split("@", 2);
    return new VolumeAtPoint(Values.volumeName(parts[0]), parts.length == 1 ? null : parts[1]);
  }

  /** Returns the point, or null for the present. */
  @Nullable String point(Session session) {
    return typed == null ? null : session.history(volume).resolve(typed, /* mayLackAt= */ true);
  }
}
