package pgnfs.engine;

import io.micrometer.core.instrument.MeterRegistry;
import java.time.InstantSource;
import pgnfs.cache.CacheSizes;
import pgnfs.maintenance.MaintenanceSettings;
import pgnfs.write.Durability;
import pgnfs.write.Journal;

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
    Journal.Limits journal,
    InstantSource clock,
    MaintenanceSettings maintenance,
    MeterRegistry meters) {}
