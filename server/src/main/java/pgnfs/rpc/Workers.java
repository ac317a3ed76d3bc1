package pgnfs.rpc;

import static java.util.Objects.requireNonNull;

import java.net.InetAddress;
import java.util.ArrayDeque;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadFactory;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * Runs the calls that may wait. Each goes to the thread that was idle last, whose caches and
 * database connection are still warm; a plain pool would pass a lone client round all its threads.
 * When all are busy, the addresses that wait take turns.
 */
final class Workers implements AutoCloseable {
  private final int limit;

  /** Its hand-over queue wakes threads last in, first out. */
  private final ExecutorService threads;

  // Guarded by this. The queue needs no limit of its own: each call in it holds a claim on memory.
  private final Map<InetAddress, Queue<Runnable>> waiting = new LinkedHashMap<>();
  private int running;

  Workers(int limit, ThreadFactory factory) {
    this.limit = limit;
    threads = Executors.newCachedThreadPool(factory);
  }

  synchronized void execute(InetAddress client, Runnable task) {
    if (threads.isShutdown()) {
      return;
    }
    if (running < limit) {
      threads.execute(() -> drain(task));
      running++;
    } else {
      waiting.computeIfAbsent(client, key -> new ArrayDeque<>()).add(task);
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
      return null;
    }
    InetAddress client = waiting.keySet().iterator().next();
    Queue<Runnable> tasks = requireNonNull(waiting.remove(client));
    Runnable task = tasks.remove();
    if (!tasks.isEmpty()) {
      waiting.put(client, tasks);
    }
    return task;
  }
}
