package pgnfs.testing;

import com.google.common.util.concurrent.Uninterruptibles;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;

/** Waits for something that another thread or process does. */
public final class Eventually {
  /** Far beyond any wait that is expected, so that a slow machine fails no test. */
  private static final Duration LIMIT = Duration.ofSeconds(60);

  private Eventually() {}

  public static void await(String what, BooleanSupplier condition) {
    long start = System.nanoTime();
    while (!condition.getAsBoolean()) {
      if (System.nanoTime() - start > LIMIT.toNanos()) {
        throw new AssertionError("gave up waiting until " + what);
      }
      Uninterruptibles.sleepUninterruptibly(Duration.ofMillis(10));
    }
  }

  /** Runs something on a thread of its own. */
  public static <T> CompletableFuture<T> inThread(Callable<T> work) {
    var result = new CompletableFuture<T>();
    var thread =
        new Thread(
            () -> {
              try {
                result.complete(work.call());
              } catch (Exception | AssertionError e) {
                result.completeExceptionally(e);
              }
            });
    thread.setDaemon(true);
    thread.start();
    return result;
  }
}
