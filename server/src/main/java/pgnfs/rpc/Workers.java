package pgnfs.rpc;

import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadFactory;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * Runs the calls that may wait. Each goes to the thread that was idle last, whose caches and
 * database connection are still warm; a plain pool would pass a lone client round all its threads.
 */
final class Workers implements Executor, AutoCloseable {
  private final int limit;

  /** Its hand-over queue wakes threads last in, first out. */
  private final ExecutorService threads;

  // Guarded by this. The queue needs no limit of its own: each call in it holds a claim on memory.
  private final Queue<Runnable> waiting = new ArrayDeque<>();
  private int running;

  Workers(int limit, ThreadFactory factory) {
    this.limit = limit;
    threads = Executors.newCachedThreadPool(factory);
  }

  @Override
  public synchronized void execute(Runnable task) {
    if (threads.isShutdown()) {
      return;
    }
    if (running < limit) {
      threads.execute(() -> drain(task));
      running++;
    } else {
      waiting.add(task);
    }
  }

  /** Drops the calls that have not started. */
  @Override
  public synchronized void close() {
    waiting.clear();
    threads.shutdown();
  }

  private void drain(Runnable first) {
    for (Runnable task = first; task != null; task = next()) {
      try {
        task.run();
      } catch (RuntimeException | Error e) {
        LoggerFactory.getLogger(Workers.class).error("A call failed unexpectedly.", e);
      }
    }
  }

  private synchronized @Nullable Runnable next() {
    if (waiting.isEmpty()) {
      running--;
    }
    return waiting.poll();
  }
}
