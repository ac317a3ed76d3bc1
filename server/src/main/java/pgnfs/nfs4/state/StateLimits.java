package pgnfs.nfs4.state;

/**
 * How much state clients may make, in all.
 *
 * @param states opens, lock stateids and their owners
 * @param slotBytes what sessions may set aside for cached replies, beyond each one's first slots
 */
public record StateLimits(int clients, int sessions, int states, long slotBytes) {
  /** Returns the most delegations. They are counted apart, so that none takes an open's room. */
  int delegations() {
    return states / 2;
  }

  /** Returns limits under which each kind of state takes at most about a sixteenth of the heap. */
  public static StateLimits forHeap(long heap) {
    long share = Math.min(heap / 16, 1L << 30);
    return new StateLimits(
        (int) (share / (4 << 10)), (int) (share / (16 << 10)), (int) (share / 512), share);
  }
}
