package pgnfs.rpc.gss;

import java.util.BitSet;
import pgnfs.net.Limits;

/** Tells a new call of one security context from one that was replayed (RFC 2203 5.3.3.1). */
final class SequenceWindow {
  /** A context's calls overtake each other on a client's connections, which Linux has 16 of. */
  static final int SIZE = 16 * Limits.CONNECTION_CALLS;

  /** What a sequence number is. */
  enum Verdict {
    NEW,
    SEEN,
    /** Below the window, so that there is no telling. */
    TOO_OLD
  }

  // Guarded by this. A number's bit is its remainder by the size.
  private final BitSet seen = new BitSet(SIZE);
  private int highest = -1;

  /** Judges a number that is not negative, and counts it as seen from now on. */
  synchronized Verdict admit(int number) {
    if (number <= highest - SIZE) {
      return Verdict.TOO_OLD;
    }
    if (number <= highest && seen.get(number % SIZE)) {
      return Verdict.SEEN;
    }
    for (int skipped = number - 1; skipped > Math.max(highest, number - SIZE); skipped--) {
      seen.clear(skipped % SIZE);
    }
    highest = Math.max(highest, number);
    seen.set(number % SIZE);
    return Verdict.NEW;
  }
}
