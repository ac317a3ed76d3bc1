package pgnfs.bench.micro;

import com.google.common.io.Closer;
import io.micrometer.core.instrument.composite.CompositeMeterRegistry;
import java.io.IOException;
import java.time.InstantSource;
import java.util.concurrent.ThreadLocalRandom;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import pgnfs.admin.Catalog;
import pgnfs.admin.NewVolume;
import pgnfs.cache.CacheSizes;
import pgnfs.db.Database;
import pgnfs.db.url.DatabaseAddress;
import pgnfs.engine.StorageSettings;
import pgnfs.fs.FileSystem;
import pgnfs.fs.VolumeName;
import pgnfs.maintenance.MaintenanceSettings;
import pgnfs.volume.ActiveStorage;
import pgnfs.write.Durability;
import pgnfs.write.Journal;

/** The base of benchmarks that need storage at work, with a new volume. */
@State(Scope.Benchmark)
public abstract class OnDatabase {
  /** The name of the parameter that says where the database is. */
  public static final String URL = "url";

  protected static final CacheSizes AMPLE = CacheSizes.split(256 << 20);

  private static final String SERVER = "micro";
  private static final int POOL_SIZE = 10;
  private static final int WRITE_BUFFER_BYTES = 16 << 20;

  @Param("none")
  public String url = "";

  private final Closer opened = Closer.create();

  /** Storage, and the volume that is this benchmark's. */
  protected record Opened(ActiveStorage storage, FileSystem volume) {}

  protected final Opened open(Durability durability, CacheSizes caches)
      throws InterruptedException {
    Database database = Database.open(DatabaseAddress.parse(url), POOL_SIZE);
    opened.register(database::close);
    InstantSource clock = InstantSource.system();
    var settings =
        new StorageSettings(
            SERVER,
            durability,
            caches,
            WRITE_BUFFER_BYTES,
            Journal.Limits.DEFAULT,
            clock,
            MaintenanceSettings.OFF,
            new CompositeMeterRegistry());
    ActiveStorage storage = ActiveStorage.await(database, settings, holder -> {});
    opened.register(storage::close);
    var name = new VolumeName(SERVER + Long.toHexString(ThreadLocalRandom.current().nextLong()));
    new Catalog(database, clock).create(name, NewVolume.openToAll(SERVER));
    return new Opened(storage, storage.volumes().find(name).orElseThrow());
  }

  /** Throws unless the work that was timed has been done. */
  protected void check() {}

  @TearDown
  public void close() throws IOException {
    try (opened) {
      check();
    }
  }
}
