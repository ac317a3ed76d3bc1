package pgnfs.base;

import org.jspecify.annotations.Nullable;

/**
 * A thread that says what it waits for, so that another can tell why a call takes long. That costs
 * one plain store. A reader may see a stale value for a moment, which does not matter in a long
 * wait. On any other thread the methods do nothing.
 */
public final class WatchedThread extends Thread {
  private @Nullable Wait current;

  WatchedThread(Runnable task) {
    super(task);
  }

  /**
   * Notes a wait, and returns what to give to {@link #endWait}. A wait for rows is made of many
   * short attempts, so it stays in place during those.
   */
  public static @Nullable Wait beginWait(Wait wait) {
    if (!(currentThread() instanceof WatchedThread thread)) {
      return null;
    }
    Wait outer = thread.current;
    if (!(outer instanceof Wait.OnRows)) {
      thread.current = wait;
    }
    return outer;
  }

  public static void endWait(@Nullable Wait outer) {
    if (currentThread() instanceof WatchedThread thread) {
      thread.current = outer;
    }
  }

  public static @Nullable Wait waitOf(Thread thread) {
    return thread instanceof WatchedThread watched ? watched.current : null;
  }
}
