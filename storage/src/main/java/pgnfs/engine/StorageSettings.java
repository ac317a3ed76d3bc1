package pgnfs.engine;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.composite.CompositeMeterRegistry;
import java.time.InstantSource;
import pgnfs.cache.CacheSizes;
import pgnfs.maintenance.MaintenanceSettings;
import pgnfs.write.Durability;

/**
 * How one process serves its volumes.
 *
 * @param writeBufferBytes the heap that unstable writes may take; beyond it they are made stable
 * @param meters where the metrics of {@link StorageMeters} go
 */
public record StorageSettings(
    String serverName,
    Durability durability,
    CacheSizes caches,
    long writeBufferBytes,
    InstantSource clock,
    MaintenanceSettings maintenance,
    MeterRegistry meters) {
  /** Settings with the usual maintenance, and no metrics. */
  public StorageSettings(
      String serverName,
      Durability durability,
      CacheSizes caches,
      long writeBufferBytes,
      InstantSource clock) {
    this(
        serverName,
        durability,
        caches,
        writeBufferBytes,
        clock,
        MaintenanceSettings.DEFAULT,
        new CompositeMeterRegistry());
  }

  public StorageSettings withDurability(Durability value) {
    return new StorageSettings(
        serverName, value, caches, writeBufferBytes, clock, maintenance, meters);
  }

  public StorageSettings withCaches(CacheSizes value) {
    return new StorageSettings(
        serverName, durability, value, writeBufferBytes, clock, maintenance, meters);
  }

  public StorageSettings withWriteBufferBytes(long value) {
    return new StorageSettings(serverName, durability, caches, value, clock, maintenance, meters);
  }

  public StorageSettings withClock(InstantSource value) {
    return new StorageSettings(
        serverName, durability, caches, writeBufferBytes, value, maintenance, meters);
  }

  public StorageSettings withMaintenance(MaintenanceSettings value) {
    return new StorageSettings(
        serverName, durability, caches, writeBufferBytes, clock, value, meters);
  }

  public StorageSettings withMeters(MeterRegistry value) {
    return new StorageSettings(
        serverName, durability, caches, writeBufferBytes, clock, maintenance, value);
  }
}
