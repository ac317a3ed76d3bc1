package pgnfs.net;

import java.net.InetAddress;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadFactory;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * Runs the calls that may wait. Each goes to the thread that was idle last, whose caches and
 * database connection are still warm; a plain pool would pass a lone client round all its threads.
 * When all are busy, the addresses that wait take turns.
 */
public final class Workers implements AutoCloseable {
  /** It is no record, because the queue must tell two runs of one task apart. */
  private static final class Job {
    final InetAddress client;
    final Runnable task;

    Job(InetAddress client, Runnable task) {
      this.client = client;
      this.task = task;
    }
  }

  private final int limit;

  /** Its hand-over queue wakes threads last in, first out. */
  private final ExecutorService threads;

  // Guarded by this. The queue needs no limit of its own: each call in it holds a claim on memory.
  private final FairQueue<Job> waiting = new FairQueue<>();
  private int running;

  /** What each busy thread runs, in a slot of its own. */
  private final @Nullable Runnable[] slots;

  /** The numbers of the slots. Those from index {@code running} on are free. */
  private final int[] free;

  public Workers(int limit, ThreadFactory factory) {
    this.limit = limit;
    slots = new Runnable[limit];
    free = IntStream.range(0, limit).toArray();
    threads = Executors.newCachedThreadPool(factory);
  }

  public synchronized void execute(InetAddress client, Runnable task) {
    if (threads.isShutdown()) {
      return;
    }
    if (running < limit) {
      int slot = free[running];
      threads.execute(() -> drain(slot, task));
      slots[slot] = task;
      running++;
    } else {
      waiting.add(client, new Job(client, task));
    }
  }

  /** Returns the tasks that are running or waiting to. */
  public synchronized List<Runnable> tasks() {
    return Stream.concat(
            Arrays.stream(slots).filter(Objects::nonNull),
            waiting.all().stream().map(job -> job.task))
        .toList();
  }

  /** Drops the calls that have not started. */
  @Override
  public synchronized void close() {
    waiting.clear();
    threads.shutdown();
  }

  private void drain(int slot, Runnable first) {
    for (Runnable task = first; task != null; task = next(slot)) {
      try {
        task.run();
      } catch (RuntimeException | Error e) {
        LoggerFactory.getLogger(Workers.class).error("A call failed unexpectedly.", e);
      }
    }
  }

  private synchronized @Nullable Runnable next(int slot) {
    Job job = waiting.peek(any -> true);
    if (job == null) {
      slots[slot] = null;
      free[--running] = slot;
      return null;
    }
    waiting.remove(job.client, job);
    slots[slot] = job.task;
    return job.task;
  }
}
