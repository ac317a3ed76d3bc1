package pgnfs.export;

import java.util.Comparator;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import pgnfs.fs.VolumeName;

/**
 * One client of an exports line, with its options.
 *
 * @param volume null for every volume
 */
record Rule(@Nullable VolumeName volume, Clients clients, Options options) {
  /** The narrower client comes first, and for equal clients a named volume before "/". */
  static final Comparator<Rule> PRECEDENCE =
      Comparator.comparingInt((Rule rule) -> -rule.clients.specificity())
          .thenComparing(rule -> rule.volume == null);

  /** With null for a name, tells of the volumes that no rule names. */
  boolean matches(byte[] address, @Nullable VolumeName name) {
    return (volume == null || volume.equals(name)) && clients.contains(address);
  }

  /** Tells whether exports(5) would never reach the later rule, because this one comes first. */
  boolean hides(Rule later) {
    return Objects.equals(volume, later.volume) && clients.hides(later.clients);
  }

  String path() {
    return volume == null ? "every volume" : "/" + volume;
  }
}
