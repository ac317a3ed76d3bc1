package pgnfs.export;

import java.util.Comparator;

/** One client of an exports line, with its options. */
record Rule(ExportPath path, Clients clients, Options options) {
  /**
   * The deeper directory comes first, then the narrower client, and then a named volume before "/".
   */
  static final Comparator<Rule> PRECEDENCE =
      Comparator.comparingInt((Rule rule) -> Math.max(rule.path.depth(), 1))
          .thenComparingInt(rule -> rule.clients.specificity())
          .thenComparingInt(rule -> rule.path.depth())
          .reversed();

  /** Tells whether exports(5) would never reach the later rule, because this one comes first. */
  boolean hides(Rule later) {
    return path.equals(later.path) && clients.hides(later.clients);
  }
}
