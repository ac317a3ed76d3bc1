package pgnfs.testing;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.composite.CompositeMeterRegistry;
import java.time.InstantSource;
import pgnfs.cache.CacheSizes;
import pgnfs.engine.StorageSettings;
import pgnfs.maintenance.MaintenanceSettings;
import pgnfs.write.Durability;
import pgnfs.write.Journal;

/** Builds the settings of a test's storage. */
public final class TestSettings {
  private String serverName = "default";
  private Durability durability = Durability.STRICT;
  private CacheSizes caches = CacheSizes.split(64 << 20);
  private long writeBufferBytes = 32 << 20;
  private Journal.Limits journal = Journal.Limits.DEFAULT;
  private InstantSource clock = InstantSource.system();
  private MaintenanceSettings maintenance = MaintenanceSettings.DEFAULT;
  private MeterRegistry meters = new CompositeMeterRegistry();

  public TestSettings withServerName(String value) {
    serverName = value;
    return this;
  }

  public TestSettings withDurability(Durability value) {
    durability = value;
    return this;
  }

  public TestSettings withCaches(CacheSizes value) {
    caches = value;
    return this;
  }

  public TestSettings withWriteBufferBytes(long value) {
    writeBufferBytes = value;
    return this;
  }

  public TestSettings withJournal(Journal.Limits value) {
    journal = value;
    return this;
  }

  public TestSettings withClock(InstantSource value) {
    clock = value;
    return this;
  }

  public TestSettings withMaintenance(MaintenanceSettings value) {
    maintenance = value;
    return this;
  }

  public TestSettings withMeters(MeterRegistry value) {
    meters = value;
    return this;
  }

  public StorageSettings build() {
    return new StorageSettings(
        serverName, durability, caches, writeBufferBytes, journal, clock, maintenance, meters);
  }
}
