package pgnfs.write;

import com.google.common.util.concurrent.Uninterruptibles;
import java.time.Duration;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.event.Level;
import pgnfs.db.DatabaseException;
import pgnfs.fs.FsException;
import pgnfs.fs.Unavailable;

/**
 * A task that runs in the background on request: once at a time, and once more if asked meanwhile.
 */
public final class CoalescingTask {
  private static final Logger LOG = LoggerFactory.getLogger(CoalescingTask.class);

  private final Executor executor;
  private final Runnable task;
  private final Duration pause;
  private final AtomicInteger requests = new AtomicInteger();

  public CoalescingTask(Executor executor, Runnable task) {
    this(executor, task, Duration.ZERO);
  }

  /**
   * Makes a task that pauses before it runs once more, so that a stream of requests costs little.
   */
  public CoalescingTask(Executor executor, Runnable task, Duration pause) {
    this.pause = pause;
    this.executor = executor;
    this.task = task;
  }

  public void request() {
    if (requests.getAndIncrement() == 0) {
      executor.execute(this::runUntilSatisfied);
    }
  }

  /** Runs a task that will be tried again, and logs its failure unless that is an outage. */
  public static void attempt(Runnable task) {
    try {
      task.run();
    } catch (FsException | Unavailable e) {
      LOG.debug("A background task is put off.", e);
    } catch (RuntimeException e) {
      boolean isFault =
          !(e instanceof DatabaseException failure)
              || failure.kind() == DatabaseException.Kind.OTHER;
      LOG.atLevel(isFault ? Level.ERROR : Level.DEBUG).setCause(e).log("A background task failed.");
    }
  }

  private void runUntilSatisfied() {
    while (true) {
      int served = requests.get();
      attempt(task);
      if (requests.addAndGet(-served) == 0) {
        return;
      }
      Uninterruptibles.sleepUninterruptibly(pause);
    }
  }
}
