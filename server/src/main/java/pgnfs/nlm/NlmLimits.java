package pgnfs.nlm;

/**
 * How much state NLM clients may make, in all. The lock table limits their ranges.
 *
 * @param holdings pairs of a process and a file that it has locked or waits for
 * @param shares pairs of an owner and a file that it has a share of
 */
record NlmLimits(int hosts, int holdings, int waiters, int shares) {
  /** Returns limits under which, with the longest names, all takes about a sixth of the heap. */
  static NlmLimits forHeap(long heap) {
    long share = Math.min(heap / 16, 1L << 30);
    return new NlmLimits(
        (int) (share / (16 << 10)),
        (int) (share / (2 << 10)),
        (int) (share / (8 << 10)),
        (int) (share / (2 << 10)));
  }
}
