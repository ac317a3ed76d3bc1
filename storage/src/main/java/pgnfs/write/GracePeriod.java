package pgnfs.write;

import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import pgnfs.fs.Hold;

/** The holds on all files of all volumes, which cover the time in which clients reclaim theirs. */
public final class GracePeriod {
  private final AtomicInteger holds = new AtomicInteger();
  private volatile boolean hasEnded;

  public Hold holdAll() {
    holds.incrementAndGet();
    var released = new AtomicBoolean();
    return () -> {
      if (!released.getAndSet(true)) {
        holds.decrementAndGet();
        hasEnded = true;
      }
    };
  }

  boolean holdsAll() {
    return holds.get() > 0;
  }

  /**
   * Before the first such hold, nobody has had the chance to claim an earlier process's orphans.
   */
  boolean mayDeleteInherited() {
    return hasEnded && !holdsAll();
  }
}
