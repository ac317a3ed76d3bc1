package pgnfs.volume;

import java.time.InstantSource;
import pgnfs.cache.CacheSizes;

/**
 * How one process serves its volumes.
 *
 * @param writeBufferBytes the heap that unstable writes may take; beyond it they are made stable
 */
public record StorageSettings(
    String serverName,
    Durability durability,
    CacheSizes caches,
    long writeBufferBytes,
    InstantSource clock) {
  public StorageSettings withDurability(Durability value) {
    return new StorageSettings(serverName, value, caches, writeBufferBytes, clock);
  }

  public StorageSettings withCaches(CacheSizes value) {
    return new StorageSettings(serverName, durability, value, writeBufferBytes, clock);
  }

  public StorageSettings withWriteBufferBytes(long value) {
    return new StorageSettings(serverName, durability, caches, value, clock);
  }

  public StorageSettings withClock(InstantSource value) {
    return new StorageSettings(serverName, durability, caches, writeBufferBytes, value);
  }
}
