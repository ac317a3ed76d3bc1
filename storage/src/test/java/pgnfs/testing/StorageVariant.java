package pgnfs.testing;

import java.time.Duration;
import pgnfs.cache.CacheSizes;
import pgnfs.maintenance.MaintenanceSettings;
import pgnfs.write.Durability;
import pgnfs.write.Journal;

/** Settings that may change how fast storage answers, but never what it answers. */
public enum StorageVariant {
  ALL_CACHES,
  NO_CACHES,
  NO_ATTRIBUTE_CACHE,
  NO_NAME_CACHE,
  NO_DATA_CACHE,
  TINY_CACHES,
  TINY_WRITE_BUFFER,
  RELAXED,
  /** It has no caches either, so that every read goes through the tail. */
  LONG_TAIL,
  SHORT_TAIL,
  NO_TAIL;

  private static final long AMPLE = 32 << 20;

  public TestSettings apply(TestSettings settings) {
    return settings
        .withCaches(caches())
        .withJournal(journal())
        // Blob GC would apply the tail.
        .withMaintenance(this == LONG_TAIL ? MaintenanceSettings.OFF : MaintenanceSettings.DEFAULT)
        .withWriteBufferBytes(this == TINY_WRITE_BUFFER ? 16 << 10 : AMPLE)
        .withDurability(this == RELAXED ? Durability.RELAXED : Durability.STRICT);
  }

  private Journal.Limits journal() {
    return switch (this) {
      // Some of the model's records count as many, and the tail must pass the default's length.
      case LONG_TAIL -> new Journal.Limits(4096, Duration.ofDays(1));
      case SHORT_TAIL -> new Journal.Limits(4, Duration.ofMillis(5));
      case NO_TAIL -> new Journal.Limits(0, Duration.ZERO);
      default -> Journal.Limits.DEFAULT;
    };
  }

  private CacheSizes caches() {
    return switch (this) {
      case ALL_CACHES, TINY_WRITE_BUFFER, RELAXED, SHORT_TAIL, NO_TAIL ->
          new CacheSizes(AMPLE, AMPLE, AMPLE);
      case NO_CACHES, LONG_TAIL -> new CacheSizes(0, 0, 0);
      case NO_ATTRIBUTE_CACHE -> new CacheSizes(0, AMPLE, AMPLE);
      case NO_NAME_CACHE -> new CacheSizes(AMPLE, 0, AMPLE);
      case NO_DATA_CACHE -> new CacheSizes(AMPLE, AMPLE, 0);
      case TINY_CACHES -> new CacheSizes(2 << 10, 2 << 10, 64 << 10);
    };
  }
}
