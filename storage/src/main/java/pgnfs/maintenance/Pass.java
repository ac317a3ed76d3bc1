package pgnfs.maintenance;

import org.jspecify.annotations.Nullable;
import pgnfs.store.Space;

/** One run of a task, in steps that mostly take some tens of milliseconds. */
interface Pass {
  /** Returns a pass of one step, which counts nothing. */
  static Pass of(Runnable step) {
    return () -> {
      step.run();
      return false;
    };
  }

  /** Does the next step, and tells whether there are more. One that fails can be done again. */
  boolean step();

  default Outcome outcome() {
    return new Outcome(0, 0, 0, null);
  }

  /**
   * Returns the numbers from which another process could go on, or none if the tables show that.
   */
  default long[] progress() {
    return new long[0];
  }

  /**
   * What a pass has done so far.
   *
   * @param items the rows that it deleted, or the chunks that it merged
   * @param visited how many blobs or extents it had to look at
   * @param space null unless it measures that
   */
  record Outcome(long items, long freedBytes, long visited, @Nullable Space space) {}
}
