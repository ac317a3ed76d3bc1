package pgnfs.write;

import com.google.common.cache.CacheBuilder;
import com.google.common.cache.CacheLoader;
import com.google.common.cache.LoadingCache;
import com.google.common.collect.ConcurrentHashMultiset;
import com.google.common.collect.ImmutableList;
import com.google.common.collect.Multiset;
import com.google.common.util.concurrent.Uninterruptibles;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import pgnfs.base.Wait;
import pgnfs.base.WatchedThread;
import pgnfs.fs.Caller;
import pgnfs.fs.Delegation;
import pgnfs.fs.Delegation.Kind;
import pgnfs.fs.FsError;
import pgnfs.fs.FsException;
import pgnfs.fs.Hold;
import pgnfs.fs.VolumeId;
import pgnfs.fs.WouldBlock;

/**
 * The delegations of one volume's files, and the uses that conflict with them.
 *
 * <p>A grant can race a use of its file. A user is counted before it looks for delegations, and a
 * delegation is added before its granter looks for users, so at least one sees the other. That
 * needs no lock, so a holder may be called from here and may call here under a lock of its own.
 */
public final class Delegations {
  /**
   * How long after a recall a call may wait for it. A live client needs a round trip or two, and
   * one that is told to try again pauses for 0.1 s on NFSv4 and for 5 s on NFSv3.
   */
  private static final Duration PATIENCE = Duration.ofSeconds(1);

  /** The delegations of all volumes. Those of one are kept while it is open or has any. */
  public static final class All {
    /** A call that waits takes a worker, and holders need workers to give their files back. */
    private final Semaphore waiters = new Semaphore(32);

    private final LoadingCache<VolumeId, Delegations> volumes =
        CacheBuilder.newBuilder()
            .weakValues()
            .build(CacheLoader.from(() -> new Delegations(waiters)));

    public Delegations of(VolumeId volume) {
      return volumes.getUnchecked(volume);
    }
  }

  /** The cause of a refusal: the delegations that are in the way, which have been recalled. */
  private static final class Conflict extends RuntimeException {
    private final transient List<Grant> grants;

    Conflict(List<Grant> grants) {
      super(null, null, false, false);
      this.grants = grants;
    }
  }

  private final class Grant implements Hold {
    final long inode;
    final Delegation delegation;
    final boolean isInherited;
    final CompletableFuture<Boolean> returned = new CompletableFuture<>();

    /** The returns of the reclaimed delegations that have taken its place. */
    final List<CompletableFuture<Boolean>> successors = new CopyOnWriteArrayList<>();

    /** Until when calls may wait for it, or null if it has not been recalled. */
    volatile @Nullable Long deadline;

    Grant(long inode, Delegation delegation, boolean isInherited) {
      this.inode = inode;
      this.delegation = delegation;
      this.isInherited = isInherited;
      files.merge(
          inode,
          List.of(this),
          (others, added) -> ImmutableList.<Grant>builder().addAll(others).addAll(added).build());
    }

    void recall(boolean hasChanged) {
      if (deadline == null) {
        deadline = System.nanoTime() + PATIENCE.toNanos();
      }
      delegation.holder().recall(hasChanged);
    }

    long nanosLeft() {
      Long end = deadline;
      return end == null ? 0 : end - System.nanoTime();
    }

    @Override
    @SuppressWarnings("FutureReturnValueIgnored") // No return can fail.
    public void close() {
      files.computeIfPresent(
          inode,
          (key, grants) -> {
            List<Grant> rest = grants.stream().filter(other -> other != this).toList();
            return rest.isEmpty() ? null : rest;
          });
      allOf(successors).thenRun(() -> returned.complete(true));
    }
  }

  private final Semaphore waiters;
  private final Map<Long, List<Grant>> files = new ConcurrentHashMap<>();
  private final Multiset<Long> readers = ConcurrentHashMultiset.create();
  private final Multiset<Long> writers = ConcurrentHashMultiset.create();

  /** The files that the writer has yet to publish a change of. */
  private final Set<Long> beingChanged = ConcurrentHashMap.newKeySet();

  private Delegations(Semaphore waiters) {
    this.waiters = waiters;
  }

  /**
   * Adds a delegation, or returns null if something conflicts with it.
   *
   * @param isUnchanged is asked once every later change is sure to recall the delegation
   */
  public @Nullable Hold grant(long inode, Delegation delegation, BooleanSupplier isUnchanged) {
    var grant = new Grant(inode, delegation, /* isInherited= */ false);
    Kind kind = delegation.kind();
    boolean isFree =
        !beingChanged.contains(inode)
            && !writers.contains(inode)
            && (kind == Kind.READ || !readers.contains(inode))
            && grantsOf(inode).stream()
                .filter(other -> other != grant)
                .noneMatch(
                    other -> other.deadline != null || other.delegation.kind().conflictsWith(kind));
    if (isFree && isUnchanged.getAsBoolean()) {
      return grant;
    }
    grant.close();
    return null;
  }

  /** Adds a delegation that an earlier process recorded. */
  Hold inherit(long inode, Delegation delegation) {
    return new Grant(inode, delegation, /* isInherited= */ true);
  }

  /**
   * Adds a delegation that a client has reclaimed. Whoever waits for the record that stood for it
   * now waits for this too.
   */
  public Hold reclaim(long inode, Delegation delegation) {
    var grant = new Grant(inode, delegation, /* isInherited= */ false);
    grantsOf(inode).stream()
        .filter(other -> other.isInherited)
        .forEach(record -> record.successors.add(grant.returned));
    return grant;
  }

  /** Drops the records of numbers that no file has had, so that new files do not wait for them. */
  void dropInheritedAbove(long lastInode) {
    files.values().stream()
        .flatMap(List::stream)
        .filter(grant -> grant.isInherited && grant.inode > lastInode)
        .forEach(Grant::close);
  }

  /** Counts a user of a file until the result is closed. */
  public Hold bar(long inode, Kind use) {
    Multiset<Long> users = use == Kind.READ ? readers : writers;
    users.add(inode);
    var released = new AtomicBoolean();
    return () -> {
      if (!released.getAndSet(true)) {
        users.remove(inode);
      }
    };
  }

  /** Recalls what conflicts with a use, and fails with BUSY unless that comes back soon. */
  public void recall(Caller caller, long inode, Kind use, boolean mayWait) {
    // A delegation may have been reclaimed while this waited.
    for (List<Grant> conflicts = recallConflicts(caller, inode, use);
        !conflicts.isEmpty();
        conflicts = recallConflicts(caller, inode, use)) {
      if (!mayWait) {
        throw new WouldBlock();
      }
      await(conflicts);
    }
  }

  /** Makes a change, and again after each recall that has held it back. */
  <T> T afterRecalls(Supplier<T> change) {
    while (true) {
      try {
        return change.get();
      } catch (FsException e) {
        if (!(e.getCause() instanceof Conflict conflict)) {
          throw e;
        }
        await(conflict.grants);
      }
    }
  }

  /** Like {@link #recall}, for the writer as it changes a file. It refuses without waiting. */
  void admitChange(Caller caller, long inode) {
    beingChanged.add(inode);
    List<Grant> conflicts = recallConflicts(caller, inode, Kind.WRITE);
    if (!conflicts.isEmpty()) {
      throw new FsException(FsError.BUSY, new Conflict(conflicts));
    }
  }

  /**
   * Called by the writer before it publishes what others have committed to some files. The result
   * completes when their delegations are back.
   */
  CompletableFuture<Void> overtake(Collection<Long> inodes) {
    beingChanged.addAll(inodes);
    List<CompletableFuture<Boolean>> returns = new ArrayList<>();
    for (long inode : inodes) {
      for (Grant grant : grantsOf(inode)) {
        grant.recall(/* hasChanged= */ true);
        returns.add(grant.returned);
      }
    }
    return allOf(returns);
  }

  /** Called by the writer once its changes are published, or given up. */
  void changesEnded() {
    beingChanged.clear();
  }

  Set<Long> delegatedFiles() {
    return Set.copyOf(files.keySet());
  }

  private static CompletableFuture<Void> allOf(List<CompletableFuture<Boolean>> returns) {
    return CompletableFuture.allOf(returns.toArray(CompletableFuture<?>[]::new));
  }

  private List<Grant> grantsOf(long inode) {
    return files.getOrDefault(inode, List.of());
  }

  private List<Grant> recallConflicts(Caller caller, long inode, Kind use) {
    List<Grant> conflicts = new ArrayList<>(0);
    for (Grant grant : grantsOf(inode)) {
      Delegation delegation = grant.delegation;
      boolean isOwn = delegation.client() != null && delegation.client().equals(caller.client());
      if (!isOwn && delegation.kind().conflictsWith(use)) {
        grant.recall(/* hasChanged= */ false);
        conflicts.add(grant);
      }
    }
    return conflicts;
  }

  private void await(List<Grant> grants) {
    if (!waiters.tryAcquire()) {
      throw new FsException(Wait.Kind.DELEGATION);
    }
    Wait outer = WatchedThread.beginWait(Wait.Kind.DELEGATION);
    try {
      for (Grant grant : grants) {
        Uninterruptibles.getUninterruptibly(
            grant.returned, grant.nanosLeft(), TimeUnit.NANOSECONDS);
      }
    } catch (TimeoutException | ExecutionException e) {
      throw new FsException(Wait.Kind.DELEGATION);
    } finally {
      WatchedThread.endWait(outer);
      waiters.release();
    }
  }
}
