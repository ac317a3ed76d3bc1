package pgnfs.export;

import org.jspecify.annotations.Nullable;

/** The options of a rule that can differ between its flavors. */
record Rights(boolean readOnly, boolean rootSquash, boolean allSquash) {
  /** The defaults of exports(5). */
  static final Rights DEFAULTS = new Rights(true, true, false);

  /** Returns these rights as changed by an option, or null if it is of another kind. */
  @Nullable Rights with(String option) {
    boolean isOn = !option.startsWith("no_");
    return switch (option) {
      case "ro", "rw" -> new Rights(option.equals("ro"), rootSquash, allSquash);
      case "root_squash", "no_root_squash" -> new Rights(readOnly, isOn, allSquash);
      case "all_squash", "no_all_squash" -> new Rights(readOnly, rootSquash, isOn);
      default -> null;
    };
  }

  /** Returns the rights that have the restrictions of both. */
  Rights and(Rights other) {
    return new Rights(
        readOnly || other.readOnly, rootSquash || other.rootSquash, allSquash || other.allSquash);
  }

  /** Tells whether these allow all that the others do. */
  boolean covers(Rights other) {
    return (!readOnly || other.readOnly)
        && (other.allSquash || (!allSquash && (!rootSquash || other.rootSquash)));
  }
}
