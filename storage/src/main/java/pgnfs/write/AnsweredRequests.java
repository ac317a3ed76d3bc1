package pgnfs.write;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import pgnfs.fs.InodeId;
import pgnfs.fs.RequestId;
import pgnfs.leader.Lease;
import pgnfs.store.VolumeLog;

/**
 * The requests that a volume's last commits before the present epoch carried out. Their replies may
 * have been lost with a process, so their clients may send them again. Within an epoch, the reply
 * cache or the session's slot answers a retransmission.
 */
public final class AnsweredRequests {
  /** In serving time. A client that has lost its connection calls again well within this. */
  private static final Duration KEPT_FOR = Duration.ofMinutes(5);

  /** The log may have been pruned to this many rows. */
  private static final int COMMITS = 5_000;

  private static final int MAX_PER_VOLUME = 1 << 15;

  /** What all volumes have loaded, which is at most about 16 MiB. */
  public static final class Loaded {
    private final Cache<Start, Map<RequestId, InodeId>> answers =
        Caffeine.newBuilder()
            .executor(Runnable::run)
            .maximumWeight(4L * MAX_PER_VOLUME)
            .weigher((Start start, Map<RequestId, InodeId> found) -> 1 + found.size())
            .build();
  }

  /** An epoch's verifier, where the log ended as it began, and when that was. */
  private record Start(long epoch, long position, long time) {}

  private final Loaded loaded;
  private final Lease lease;
  private final VolumeLog log;
  private volatile @Nullable Start start;

  public AnsweredRequests(Loaded loaded, Lease lease, VolumeLog log) {
    this.loaded = loaded;
    this.lease = lease;
    this.log = log;
  }

  /** Returns the file of a request's answer, or null if it was not carried out. It may wait. */
  public @Nullable InodeId find(RequestId request) {
    return all().get(request);
  }

  /** Loads the answers if they may yet be needed, since their rows are about to be pruned. */
  public void preload() {
    all();
  }

  void beginEpoch(long epoch, long position) {
    start = new Start(epoch, position, lease.servingTime().read());
  }

  private Map<RequestId, InodeId> all() {
    Start known = start;
    if (known == null) {
      return Map.of();
    }
    if (lease.servingTime().read() - known.time() > KEPT_FOR.toNanos()) {
      loaded.answers.invalidate(known);
      return Map.of();
    }
    Map<RequestId, InodeId> found = loaded.answers.getIfPresent(known);
    if (found == null) {
      // Outside the cache's own locks, so that a volume that waits for the database holds up no
      // other.
      found = load(known.position());
      loaded.answers.put(known, found);
    }
    return found;
  }

  private Map<RequestId, InodeId> load(long position) {
    Map<RequestId, InodeId> found = new HashMap<>();
    log.answers(position, COMMITS, MAX_PER_VOLUME)
        .forEach(answer -> found.putIfAbsent(answer.request(), answer.file()));
    return found;
  }
}
