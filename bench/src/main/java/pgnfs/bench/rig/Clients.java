package pgnfs.bench.rig;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntPredicate;

/** Mounts of one volume that work side by side, each on a thread of its own. */
public final class Clients implements AutoCloseable {
  /** One piece of work. Pieces are numbered from zero, and any client may get any of them. */
  @FunctionalInterface
  public interface Task {
    void run(Mount mount, int number) throws IOException;
  }

  private final List<Mount> mounts;
  private final ExecutorService threads = Executors.newCachedThreadPool();

  Clients(List<Mount> mounts) {
    this.mounts = mounts;
  }

  /** Does so many pieces. */
  public void share(int count, Task task) throws InterruptedException, ExecutionException {
    finish(start(number -> number < count, task));
  }

  /** Works for a time, and for at least one piece. Returns the pieces done per second. */
  public double rate(Duration time, Task task) throws InterruptedException, ExecutionException {
    long start = System.nanoTime();
    int done =
        finish(start(number -> number == 0 || System.nanoTime() - start < time.toNanos(), task));
    return done * 1e9 / (System.nanoTime() - start);
  }

  /** Works for as long as the caller takes to compute something else. */
  public <T> T during(Task task, Callable<T> other) throws Exception {
    var isOver = new AtomicBoolean();
    List<Future<Integer>> running = start(number -> number == 0 || !isOver.get(), task);
    try {
      return other.call();
    } finally {
      isOver.set(true);
      finish(running);
    }
  }

  @Override
  public void close() throws IOException {
    threads.shutdownNow();
    for (Mount mount : mounts) {
      mount.close();
    }
  }

  private List<Future<Integer>> start(IntPredicate isWanted, Task task) {
    var next = new AtomicInteger();
    return mounts.stream()
        .map(mount -> threads.submit(() -> work(mount, next, isWanted, task)))
        .toList();
  }

  private static int work(Mount mount, AtomicInteger next, IntPredicate isWanted, Task task)
      throws IOException {
    int done = 0;
    for (int number = next.getAndIncrement();
        isWanted.test(number);
        number = next.getAndIncrement()) {
      task.run(mount, number);
      done++;
    }
    return done;
  }

  private static int finish(List<Future<Integer>> running)
      throws InterruptedException, ExecutionException {
    int done = 0;
    for (Future<Integer> client : running) {
      done += client.get();
    }
    return done;
  }
}
