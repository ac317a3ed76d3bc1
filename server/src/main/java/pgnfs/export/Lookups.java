package pgnfs.export;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.google.common.base.Ticker;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import pgnfs.base.Daemons;

/**
 * Answers of a name service. Each is asked for on another thread, and used while the next is on its
 * way.
 */
final class Lookups<K, V> {
  private static final Logger LOG = LoggerFactory.getLogger(Lookups.class);
  private static final int MAX_KEYS = 10_000;
  private static final Executor THREADS = Daemons.pool("pgnfs-names-%d", 32, MAX_KEYS);
  private static final Duration REFRESH = Duration.ofMinutes(1);

  /** Java remembers a failure for as long. */
  private static final Duration RETRY = Duration.ofSeconds(10);

  /**
   * An answer outlasts failures for so long, since a refusal would lose a mounted client's writes.
   */
  private static final Duration GRACE = Duration.ofMinutes(5);

  private static final Duration PATIENCE = Duration.ofSeconds(2);

  /** What is known of one key. */
  final class Lookup {
    /** Completes with the first answer, or once nobody should wait for that any longer. */
    final CompletableFuture<Boolean> awaited =
        new CompletableFuture<Boolean>()
            .completeOnTimeout(false, PATIENCE.toNanos(), TimeUnit.NANOSECONDS);

    private final K key;
    private volatile Optional<V> answer = Optional.empty();
    private volatile boolean isPending = true;

    // Guarded by this.
    private boolean isAsking;
    private long due = ticker.read();
    private long confirmed;

    private Lookup(K key) {
      this.key = key;
    }

    /** Returns empty if there is no answer, or none yet. */
    Optional<V> answer() {
      return answer;
    }

    boolean isPending() {
      return isPending;
    }

    private synchronized void askIfDue() {
      if (!isAsking && ticker.read() - due >= 0) {
        try {
          THREADS.execute(() -> note(service.apply(key)));
          isAsking = true;
        } catch (RejectedExecutionException e) {
          LOG.debug("A name is left for its next use.", e);
        }
      }
    }

    private synchronized void note(Optional<V> found) {
      long now = ticker.read();
      if (found.isPresent()) {
        answer = found;
        confirmed = now;
      } else if (now - confirmed > GRACE.toNanos()) {
        answer = found;
      }
      due = now + (found.isPresent() ? REFRESH : RETRY).toNanos();
      isAsking = false;
      isPending = false;
      awaited.complete(true);
    }
  }

  private final Function<K, Optional<V>> service;
  private final Ticker ticker;
  private final Cache<K, Lookup> known;

  Lookups(Function<K, Optional<V>> service, Ticker ticker) {
    this.service = service;
    this.ticker = ticker;
    known =
        Caffeine.newBuilder()
            .ticker(ticker::read)
            .maximumSize(MAX_KEYS)
            .expireAfterAccess(GRACE)
            .executor(Runnable::run)
            .build();
  }

  /** Returns at once, and asks again in the background if that is due. */
  Lookup of(K key) {
    Lookup lookup = known.get(key, Lookup::new);
    lookup.askIfDue();
    return lookup;
  }
}
