package pgnfs.cache;

import static java.util.Objects.requireNonNull;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import com.google.common.cache.RemovalNotification;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the blobs that were used last. Caffeine would rather keep those that were used often, and
 * once full of them it turns away a file that was just written or read ahead.
 */
final class BlobCache {
  private final AtomicLong bytes = new AtomicLong();
  private final Cache<Caches.Key, CachedBlob> blobs;

  BlobCache(long maxBytes) {
    blobs =
        CacheBuilder.newBuilder()
            .concurrencyLevel(1) // Each further part would get only its share of the bytes.
            .recordStats()
            .maximumWeight(maxBytes)
            .weigher((Caches.Key key, CachedBlob blob) -> weightOf(blob))
            .removalListener(
                (RemovalNotification<Caches.Key, CachedBlob> gone) ->
                    bytes.addAndGet(-weightOf(requireNonNull(gone.getValue()))))
            .build();
  }

  @Nullable CachedBlob get(Caches.Key key) {
    return blobs.getIfPresent(key);
  }

  /** Counts as neither a hit nor a miss. */
  @Nullable CachedBlob peek(Caches.Key key) {
    return blobs.asMap().get(key);
  }

  void put(Caches.Key key, CachedBlob blob) {
    bytes.addAndGet(weightOf(blob));
    blobs.put(key, blob);
  }

  void clear() {
    blobs.invalidateAll();
  }

  Caches.Gauges gauges() {
    return new Caches.Gauges(
        () -> blobs.stats().hitCount(), () -> blobs.stats().missCount(), bytes::get);
  }

  private static int weightOf(CachedBlob blob) {
    return Caches.ENTRY_BYTES + blob.weight();
  }
}
