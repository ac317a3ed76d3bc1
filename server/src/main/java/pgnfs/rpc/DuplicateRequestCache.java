package pgnfs.rpc;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Ticker;
import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import pgnfs.base.Bytes;

/**
 * Remembers the replies to calls that must not run twice (RFC 1813 4.5), for any program. Running
 * calls are bounded by the budgets, and finished ones by this cache's size.
 */
final class DuplicateRequestCache {
  /** As long as a commit's answers outlast a takeover, yet too short for xids to come round. */
  static final Duration LIFETIME = Duration.ofMinutes(5);

  /** What an entry costs beside its reply's bytes. */
  private static final int ENTRY_BYTES = 200;

  /** The duplicates that wait for each running call. Guarded by this. */
  private final Map<RequestKey, List<Exchange>> running = new HashMap<>();

  private final Cache<RequestKey, Bytes> finished;

  DuplicateRequestCache(long maxBytes, Ticker ticker) {
    finished =
        CacheBuilder.newBuilder()
            .concurrencyLevel(1)
            .maximumWeight(maxBytes)
            .weigher((RequestKey key, Bytes reply) -> ENTRY_BYTES + reply.length())
            .expireAfterWrite(LIFETIME)
            .ticker(ticker)
            .build();
  }

  /**
   * Returns true if the call is new: it must then run, and {@link #finish}. A duplicate gets the
   * first call's reply on its own connection, now or when there is one.
   */
  boolean begin(RequestKey key, Exchange exchange) {
    Bytes reply;
    synchronized (this) {
      List<Exchange> duplicates = running.get(key);
      if (duplicates != null) {
        duplicates.add(exchange);
        return false;
      }
      reply = finished.getIfPresent(key);
      if (reply == null) {
        running.put(key, new ArrayList<>());
        return true;
      }
    }
    exchange.replay(reply);
    return false;
  }

  /** Records a call's reply, or with null that it has none, and ends its duplicates likewise. */
  void finish(RequestKey key, @Nullable Bytes reply) {
    List<Exchange> duplicates;
    synchronized (this) {
      duplicates = requireNonNull(running.remove(key));
      if (reply != null) {
        finished.put(key, reply);
      }
    }
    duplicates.forEach(reply == null ? Exchange::drop : duplicate -> duplicate.replay(reply));
  }
}
