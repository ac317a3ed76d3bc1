package pgnfs.export;

import java.util.Comparator;

/** One client of an exports line, with its options. */
record Rule(ExportPath path, Clients clients, Options options) {
  /** The narrower client comes first, and for equal clients a named volume before "/". */
  static final Comparator<Rule> PRECEDENCE =
      Comparator.comparingInt((Rule rule) -> -rule.clients.specificity())
          .thenComparing(rule -> rule.path.equals(ExportPath.EVERY_VOLUME));

  /** For "/", tells of the volumes that no rule names. */
  boolean matches(byte[] address, ExportPath wanted) {
    return path.includes(wanted) && clients.contains(address);
  }

  /** Tells whether exports(5) would never reach the later rule, because this one comes first. */
  boolean hides(Rule later) {
    return path.equals(later.path) && clients.hides(later.clients);
  }
}
