package pgnfs.write;

import com.google.common.base.Ticker;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import pgnfs.base.Wait;
import pgnfs.base.WatchedThread;
import pgnfs.fs.FsException;
import pgnfs.fs.Unavailable;
import pgnfs.posix.Draft;
import pgnfs.posix.PublishedRows;
import pgnfs.read.VolumeReader;

/**
 * The one way to change a volume. Changes run one at a time here, so the rules take no locks.
 *
 * <p>The writer is a role, not a thread. A caller that finds it free takes it, commits all that is
 * queued as one group, and hands it to the first caller who came meanwhile. So a lone client pays
 * for no change of threads, and an idle volume for no thread at all.
 */
public final class VolumeWriter implements VolumeReader.Exclusive, Wait.OnWriter {
  private static final int MAX_GROUP = 256;

  private final GroupCommit commit;
  private final LockWaits waits;
  private final Ticker ticker;
  private final ReentrantLock lock = new ReentrantLock();
  private final Condition gathered = lock.newCondition();

  // Guarded by lock. The queue is no longer than the number of calling threads.
  private final Deque<Pending<?>> queue = new ArrayDeque<>();
  private final CommitDelay commitDelay = new CommitDelay();
  private CommitDelay.Plan plan = CommitDelay.Plan.NONE;
  private volatile boolean busy;

  /** Only for {@link #leader}, which may see it late. */
  private @Nullable Thread leader;

  public VolumeWriter(GroupCommit commit, LockWaits waits, Ticker ticker) {
    this.commit = commit;
    this.waits = waits;
    this.ticker = ticker;
  }

  public boolean isBusy() {
    return busy;
  }

  @Override
  public @Nullable Thread leader() {
    return leader;
  }

  @Override
  public <T> T read(Function<PublishedRows, T> query) {
    return submit(draft -> query.apply(draft.base()), 0);
  }

  /** Returns once the changes that are under way are published, and the volume has recovered. */
  public void await() {
    submit(draft -> true, 0);
  }

  /** Commits background work. It fails with BUSY rather than keep a thread waiting for a lock. */
  void runUnlessLocked(Consumer<Draft> change) {
    Pending<?> pending = attempt(new Pending<>(asFunction(change), false));
    if (pending.isParked()) {
      throw new FsException(waits.obstacleOf(pending));
    }
    pending.result();
  }

  /** Applies a change that carries some bytes, and returns its result once it is published. */
  <T> T submit(Function<Draft, T> change, int bytes) {
    Pending<T> pending = attempt(new Pending<>(change, false));
    return pending.isParked() ? waits.retry(pending, bytes, this::attempt) : pending.result();
  }

  /** Returns the change once it is finished or parked. Meanwhile the caller may be the writer. */
  private <T> Pending<T> attempt(Pending<T> pending) {
    enqueue(pending);
    while (awaitSignal(pending) == Pending.Signal.LEAD) {
      lead();
    }
    return pending;
  }

  private Pending.Signal awaitSignal(Pending<?> pending) {
    Wait outer = WatchedThread.beginWait(this);
    Pending.Signal signal = pending.await();
    WatchedThread.endWait(outer);
    return signal;
  }

  private static Function<Draft, Boolean> asFunction(Consumer<Draft> change) {
    return draft -> {
      change.accept(draft);
      return true;
    };
  }

  private void enqueue(Pending<?> pending) {
    lock.lock();
    try {
      queue.add(pending);
      if (!busy) {
        busy = true;
        pending.promote();
      } else if (queue.size() >= plan.size()) {
        gathered.signal();
      }
    } finally {
      lock.unlock();
    }
  }

  /** Commits the group that starts with the caller's own change, which heads the queue. */
  private void lead() {
    leader = Thread.currentThread();
    List<Pending<?>> group = takeGroup();
    long spent = 0;
    try {
      spent = commit.run(group);
    } catch (RuntimeException e) {
      group.forEach(pending -> pending.fail(e));
    } catch (Error e) {
      group.forEach(pending -> pending.fail(new Unavailable("the writer failed: " + e)));
      throw e;
    } finally {
      // The next commit starts first, so that the database works while these are answered.
      handOver(group.size(), spent);
      group.forEach(Pending::wake);
    }
  }

  private List<Pending<?>> takeGroup() {
    lock.lock();
    try {
      gather();
      List<Pending<?>> group = new ArrayList<>(List.of(queue.remove()));
      while (!group.get(0).isAlone()
          && group.size() < MAX_GROUP
          && !queue.isEmpty()
          && !queue.element().isAlone()) {
        group.add(queue.remove());
      }
      return group;
    } finally {
      lock.unlock();
    }
  }

  private void gather() {
    try {
      long left = plan.deadline() - ticker.read();
      while (queue.size() < plan.size() && left > 0) {
        left = gathered.awaitNanos(left);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private void handOver(int groupSize, long spent) {
    lock.lock();
    try {
      plan =
          commitDelay.after(
              groupSize, spent, Math.min(groupSize + queue.size(), MAX_GROUP), ticker.read());
      busy = !queue.isEmpty();
      if (busy) {
        queue.element().promote();
      }
    } finally {
      lock.unlock();
    }
  }
}
