package pgnfs.write;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import pgnfs.fs.FsException;
import pgnfs.model.Inode;
import pgnfs.posix.Draft;

/** A change on its way through the writer, and the thread that waits for it. */
public final class Pending<T> {
  /** What the waiting thread is told. */
  enum Signal {
    /** It is now the writer. */
    LEAD,
    /** Its change needs a row that is locked. It should try again later. */
    PARKED,
    DONE
  }

  private final Function<Draft, T> change;
  private final boolean alone;
  private final Thread thread = Thread.currentThread();
  private volatile @Nullable Signal signal;
  private @Nullable T result;
  private @Nullable RuntimeException failure;
  private @Nullable Signal outcome;
  private List<Inode> rows = List.of();

  /**
   * Wraps a change, which may be applied more than once and so must touch nothing but the draft.
   *
   * @param alone whether it is likely to fail a group, and so gets a commit of its own
   */
  Pending(Function<Draft, T> change, boolean alone) {
    this.change = change;
    this.alone = alone;
  }

  static List<Pending<?>> unfinished(List<Pending<?>> group) {
    return group.stream().filter(each -> each.outcome == null).toList();
  }

  /** Returns the same change for another attempt, in which it goes alone. */
  Pending<T> again() {
    return new Pending<>(change, true);
  }

  boolean isParked() {
    return outcome == Signal.PARKED;
  }

  /** Notes the stored rows that a failed commit would have changed. A parked change was alone. */
  void failedOn(List<Inode> stored) {
    rows = stored;
  }

  List<Inode> rows() {
    return rows;
  }

  boolean isAlone() {
    return alone;
  }

  /** Applies the change, and holds back the result or the refusal until {@link #finish}. */
  void applyTo(Draft draft) {
    int steps = draft.steps();
    failure = null;
    try {
      result = change.apply(draft);
    } catch (FsException refusal) {
      if (draft.steps() != steps) {
        throw new IllegalStateException("a refused change left a trace", refusal);
      }
      failure = refusal;
    }
  }

  void finish() {
    outcome = Signal.DONE;
  }

  void park() {
    outcome = Signal.PARKED;
  }

  /** Fails the change, unless it has an outcome. */
  void fail(RuntimeException cause) {
    if (outcome == null) {
      failure = cause;
      outcome = Signal.DONE;
    }
  }

  /** Tells the waiting thread that its change is finished, has failed or is parked. */
  void wake() {
    send(requireNonNull(outcome));
  }

  void promote() {
    send(Signal.LEAD);
  }

  /**
   * Waits for the next signal. An interrupt does not end the wait, as the change may yet commit.
   */
  Signal await() {
    boolean interrupted = false;
    Signal received;
    while ((received = signal) == null) {
      LockSupport.park(this);
      interrupted |= Thread.interrupted();
    }
    signal = null;
    if (interrupted) {
      thread.interrupt();
    }
    return received;
  }

  T result() {
    if (failure != null) {
      throw failure;
    }
    return requireNonNull(result);
  }

  private void send(Signal next) {
    signal = next;
    if (thread != Thread.currentThread()) {
      LockSupport.unpark(thread);
    }
  }
}
