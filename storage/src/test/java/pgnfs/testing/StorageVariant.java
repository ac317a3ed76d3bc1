package pgnfs.testing;

import pgnfs.cache.CacheSizes;
import pgnfs.write.Durability;

/** Settings that may change how fast storage answers, but never what it answers. */
public enum StorageVariant {
  ALL_CACHES,
  NO_CACHES,
  NO_ATTRIBUTE_CACHE,
  NO_NAME_CACHE,
  NO_DATA_CACHE,
  TINY_CACHES,
  TINY_WRITE_BUFFER,
  RELAXED;

  private static final long AMPLE = 32 << 20;

  public TestSettings apply(TestSettings settings) {
    return settings
        .withCaches(caches())
        .withWriteBufferBytes(this == TINY_WRITE_BUFFER ? 16 << 10 : AMPLE)
        .withDurability(this == RELAXED ? Durability.RELAXED : Durability.STRICT);
  }

  private CacheSizes caches() {
    return switch (this) {
      case ALL_CACHES, TINY_WRITE_BUFFER, RELAXED -> new CacheSizes(AMPLE, AMPLE, AMPLE);
      case NO_CACHES -> new CacheSizes(0, 0, 0);
      case NO_ATTRIBUTE_CACHE -> new CacheSizes(0, AMPLE, AMPLE);
      case NO_NAME_CACHE -> new CacheSizes(AMPLE, 0, AMPLE);
      case NO_DATA_CACHE -> new CacheSizes(AMPLE, AMPLE, 0);
      case TINY_CACHES -> new CacheSizes(2 << 10, 2 << 10, 64 << 10);
    };
  }
}
