package pgnfs.write;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.jspecify.annotations.Nullable;
import pgnfs.fs.InodeId;
import pgnfs.fs.RequestId;
import pgnfs.leader.Lease;
import pgnfs.store.LogRow;
import pgnfs.store.VolumeLog;

/**
 * The requests that a volume's last commits before each recent epoch carried out. Their replies may
 * have been lost with a process, so their clients may send them again. Within an epoch, the reply
 * cache or the session's slot answers a retransmission.
 */
public final class AnsweredRequests {
  /** In serving time. A client that has lost its connection calls again well within this. */
  private static final Duration KEPT_FOR = Duration.ofMinutes(5);

  private static final int MAX_PER_VOLUME = 1 << 15;
  private static final int MAX_EPOCHS = 8;

  /** What all volumes have loaded, which is at most about 16 MiB. */
  public static final class Loaded {
    private final Cache<Start, Map<RequestId, InodeId>> answers =
        Caffeine.newBuilder()
            .executor(Runnable::run)
            .maximumWeight(4L * MAX_PER_VOLUME)
            .weigher((Start start, Map<RequestId, InodeId> found) -> 1 + found.size())
            .build();
  }

  /** Where the log ended as an epoch began, and when that was. It equals only itself. */
  private static final class Start {
    final LogRow row;
    final long time;

    /** Answers that the cache has dropped are not loaded again, or each call might load them. */
    volatile boolean wasLoaded;

    Start(LogRow row, long time) {
      this.row = row;
      this.time = time;
    }
  }

  private final Loaded loaded;
  private final Lease lease;
  private final VolumeLog log;

  /** The recent epochs, oldest first. */
  private final Queue<Start> starts = new ConcurrentLinkedQueue<>();

  public AnsweredRequests(Loaded loaded, Lease lease, VolumeLog log) {
    this.loaded = loaded;
    this.lease = lease;
    this.log = log;
  }

  /** Returns the file of a request's answer, or null if it was not carried out. It may wait. */
  public @Nullable InodeId find(RequestId request) {
    for (Start start : starts) {
      InodeId file = answersBefore(start).get(request);
      if (file != null) {
        return file;
      }
    }
    return null;
  }

  /** Loads the answers that may yet be needed, since their rows are about to be pruned. */
  public void preload() {
    starts.forEach(this::answersBefore);
  }

  void beginEpoch(LogRow last) {
    starts.add(new Start(last, lease.servingTime().read()));
    starts.stream().limit(Math.max(0, starts.size() - MAX_EPOCHS)).toList().forEach(this::forget);
  }

  private Map<RequestId, InodeId> answersBefore(Start start) {
    if (lease.servingTime().read() - start.time > KEPT_FOR.toNanos()) {
      forget(start);
      return Map.of();
    }
    if (start.wasLoaded) {
      return Objects.requireNonNullElse(loaded.answers.getIfPresent(start), Map.of());
    }
    // Outside the cache's own locks, so that a volume that waits for the database holds up no
    // other.
    Map<RequestId, InodeId> found = new HashMap<>();
    log.answers(start.row, KEPT_FOR, MAX_PER_VOLUME)
        .forEach(answer -> found.putIfAbsent(answer.request(), answer.file()));
    loaded.answers.put(start, found);
    start.wasLoaded = true;
    return found;
  }

  private void forget(Start start) {
    starts.remove(start);
    loaded.answers.invalidate(start);
  }
}
