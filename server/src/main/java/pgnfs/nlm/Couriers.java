package pgnfs.nlm;

import com.google.common.util.concurrent.ThreadFactoryBuilder;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** Makes the pools that call hosts. */
final class Couriers {
  /** A dead host keeps a thread for seconds, and must not delay the living. Idle threads end. */
  private static final int THREADS = 64;

  private Couriers() {}

  /** Returns a pool that rejects work once its queue is full. */
  static ExecutorService pool(String name, int queued) {
    var pool =
        new ThreadPoolExecutor(
            THREADS,
            THREADS,
            10,
            TimeUnit.SECONDS,
            new LinkedBlockingQueue<>(queued),
            new ThreadFactoryBuilder().setNameFormat(name + "-%d").setDaemon(true).build());
    pool.allowCoreThreadTimeOut(true);
    return pool;
  }
}
