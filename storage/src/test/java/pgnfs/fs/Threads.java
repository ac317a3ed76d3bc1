package pgnfs.fs;

import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;

/** Runs a test's threads. */
final class Threads {
  private Threads() {}

  /** Starts the threads together, each with its index, and waits for all. Any failure is thrown. */
  static void run(int count, IntConsumer body) throws InterruptedException, ExecutionException {
    var start = new CyclicBarrier(count);
    List<Callable<Integer>> tasks =
        IntStream.range(0, count)
            .<Callable<Integer>>mapToObj(
                index ->
                    () -> {
                      start.await();
                      body.accept(index);
                      return index;
                    })
            .toList();
    ExecutorService pool = Executors.newFixedThreadPool(count);
    try {
      for (Future<Integer> result : pool.invokeAll(tasks)) {
        result.get();
      }
    } finally {
      pool.shutdownNow();
    }
  }
}
