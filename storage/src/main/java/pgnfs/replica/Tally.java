package pgnfs.replica;

import java.util.concurrent.atomic.AtomicLong;

/** Counts what a round has sent so far. Any thread may read it. */
public final class Tally {
  final AtomicLong files = new AtomicLong();
  final AtomicLong bytes = new AtomicLong();
  final AtomicLong newSnapshots = new AtomicLong();
  final AtomicLong deletedSnapshots = new AtomicLong();

  /** Counts files of every type that are new, have changed or have gone, once for each step. */
  public long files() {
    return files.get();
  }

  /** Counts contents, as they are stored. */
  public long bytes() {
    return bytes.get();
  }

  public long newSnapshots() {
    return newSnapshots.get();
  }

  public long deletedSnapshots() {
    return deletedSnapshots.get();
  }
}
