package pgnfs.base;

import com.google.common.util.concurrent.ThreadFactoryBuilder;
import java.time.Duration;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** Threads that do not keep the process alive. */
public final class Daemons {
  private Daemons() {}

  /** Returns a factory of threads with the given name, in which {@code %d} counts them. */
  public static ThreadFactory named(String nameFormat) {
    return new ThreadFactoryBuilder()
        .setThreadFactory(WatchedThread::new)
        .setNameFormat(nameFormat)
        .setDaemon(true)
        .build();
  }

  /**
   * Returns a pool whose threads start when they are needed, and end when they have been idle for a
   * minute. It drops a task that finds the queue full or the pool shut down.
   */
  public static ThreadPoolExecutor pool(String nameFormat, int threads, int queued) {
    var queue = new LinkedBlockingQueue<Runnable>(queued);
    var pool =
        new ThreadPoolExecutor(threads, threads, 1, TimeUnit.MINUTES, queue, named(nameFormat));
    pool.setRejectedExecutionHandler(new ThreadPoolExecutor.DiscardPolicy());
    pool.allowCoreThreadTimeOut(true);
    return pool;
  }

  /**
   * Runs a task after each pause, on a thread of its own, until the result is shut down or the task
   * throws.
   */
  @SuppressWarnings("FutureReturnValueIgnored") // A task reports its own failures.
  public static ExecutorService repeat(String name, Duration pause, Runnable task) {
    var executor = Executors.newSingleThreadScheduledExecutor(named(name));
    executor.scheduleWithFixedDelay(task, pause.toNanos(), pause.toNanos(), TimeUnit.NANOSECONDS);
    return executor;
  }

  /** Starts one thread with the given name. */
  public static Thread start(String name, Runnable task) {
    Thread thread = named(name).newThread(task);
    thread.start();
    return thread;
  }
}
