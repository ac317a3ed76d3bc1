package pgnfs.cache;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.google.common.collect.ImmutableMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.LongSupplier;
import java.util.function.ToIntFunction;
import pgnfs.model.Chunk;
import pgnfs.model.Xattrs;

/** The caches that all volumes share. */
public final class Caches {
  /** The heap that Caffeine takes for an entry, with its key. Like all weights, an estimate. */
  static final int ENTRY_BYTES = 120;

  private static final int XATTR_BYTES = 120;
  private static final int EXTENT_BYTES = 48;

  /** A key: a number within the space that one epoch of one volume has to itself. */
  record Key(long space, long number) {}

  record ChunkKey(long space, long inode, long layout, long index) {}

  final InodeCache inodes;
  final Cache<Key, Xattrs> xattrs;
  final Cache<Key, CachedDirectory> directories;
  final Cache<ChunkKey, Chunk> chunks;
  final BlobCache blobs;
  final CacheSizes sizes;
  final LongAdder nameHits = new LongAdder();
  final LongAdder nameMisses = new LongAdder();
  private final AtomicLong spaces = new AtomicLong();

  public Caches(CacheSizes sizes) {
    this.sizes = sizes;
    long forChunks = sizes.data() / 16;
    long forXattrs = sizes.attributes() / 8;
    xattrs = counting(forXattrs, all -> all.bytes() + XATTR_BYTES * all.values().size());
    inodes = new InodeCache(sizes.attributes() - forXattrs);
    directories =
        Caches.<Key, CachedDirectory>bounded(sizes.names(), CachedDirectory::weight).build();
    chunks = counting(forChunks, chunk -> EXTENT_BYTES * (1 + chunk.extents().size()));
    blobs = new BlobCache(sizes.data() - forChunks);
  }

  /** How often a cache had what was asked for, how often not, and the heap that it takes. */
  public record Gauges(LongSupplier hits, LongSupplier misses, LongSupplier bytes) {
    private Gauges(Cache<?, ?> cache) {
      this(() -> cache.stats().hitCount(), () -> cache.stats().missCount(), () -> bytesOf(cache));
    }
  }

  public Map<String, Gauges> gauges() {
    return ImmutableMap.of(
        "attributes", inodes.gauges(),
        "xattrs", new Gauges(xattrs),
        "names", new Gauges(nameHits::sum, nameMisses::sum, () -> bytesOf(directories)),
        "extents", new Gauges(chunks),
        "data", blobs.gauges());
  }

  /** Empties the caches of all volumes. Readers cannot tell that from eviction. */
  public void clear() {
    xattrs.invalidateAll();
    directories.invalidateAll();
    chunks.invalidateAll();
    inodes.clear();
    blobs.clear();
  }

  /** Returns an empty view. What an abandoned view held is evicted in time. */
  public VolumeCaches newView() {
    return new VolumeCaches(this, spaces.incrementAndGet());
  }

  /** Evicts on the caller's thread, so that a burst cannot outrun the bound. */
  static <K, V> Caffeine<K, V> bounded(long bytes, ToIntFunction<V> weight) {
    return Caffeine.newBuilder()
        .executor(Runnable::run)
        .maximumWeight(bytes)
        .weigher((K key, V value) -> ENTRY_BYTES + weight.applyAsInt(value));
  }

  static long bytesOf(Cache<?, ?> cache) {
    return cache.policy().eviction().orElseThrow().weightedSize().orElseThrow();
  }

  private static <K, V> Cache<K, V> counting(long bytes, ToIntFunction<V> weight) {
    return Caches.<K, V>bounded(bytes, weight).recordStats().build();
  }
}
