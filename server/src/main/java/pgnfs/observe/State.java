package pgnfs.observe;

import java.util.Locale;

/** Where a {@code serve} process stands. Only a serving one is ready. */
public enum State {
  STARTING,
  WAITING_FOR_DATABASE,
  STANDING_BY,
  SERVING,
  STOPPING;

  /** Returns the state in words, such as "standing by". */
  public String words() {
    return label().replace('_', ' ');
  }

  String label() {
    return name().toLowerCase(Locale.ROOT);
  }
}
