package pgnfs.bench.rig;

import static java.util.Objects.requireNonNull;

import com.google.common.base.CharMatcher;
import com.google.common.collect.ImmutableMap;
import com.sun.management.UnixOperatingSystemMXBean;
import java.io.IOException;
import java.lang.management.MemoryMXBean;
import java.lang.management.ThreadMXBean;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import pgnfs.admin.Catalog;
import pgnfs.admin.NewVolume;
import pgnfs.admin.VolumeAdmin;
import pgnfs.admin.VolumeChange;
import pgnfs.db.Database;
import pgnfs.db.url.DatabaseAddress;
import pgnfs.fs.VolumeName;
import pgnfs.launch.Child;
import pgnfs.launch.Jmx;
import pgnfs.model.Compression;
import pgnfs.store.VolumePolicy;
import pgnfs.testing.Relay;

/** One {@link Variant} of pgnfs, running. */
public final class Server implements AutoCloseable {
  /** Makes JMX name the loopback address, and not whatever this machine's name leads to. */
  private static final String LOCAL_JMX = "-Djava.rmi.server.hostname=127.0.0.1";

  private static final String BEAN = "pgnfs:type=Server";

  private final String name;
  private final DatabaseAddress address;
  private final @Nullable Relay relay;
  private final Pgnfs pgnfs;

  /** Null for another build, whose schema this one would migrate on opening it. */
  private final @Nullable Database database;

  private final List<String> flags = new ArrayList<>();
  private final List<String> javaOptions = new ArrayList<>(List.of(LOCAL_JMX));
  private final Set<VolumeName> created = new HashSet<>();
  private pgnfs.launch.Server running;
  private @Nullable Jmx management;

  Server(Variant variant, DatabaseAddress address, Choices choices) throws IOException {
    name = variant.name();
    this.address = address;
    String url = address.urlWithPassword();
    if (variant.distance().isZero()) {
      relay = null;
    } else {
      int direct = URI.create(url).getPort();
      relay = new Relay(() -> direct);
      relay.delay(variant.distance());
      url = url.replace(":" + direct + "/", ":" + relay.port() + "/");
    }
    flags.add("--name=" + name);
    flags.addAll(variant.flags());
    flags.addAll(choices.serveFlags());
    javaOptions.addAll(choices.javaOptions());
    javaOptions.addAll(variant.javaOptions());
    // Here a new database gets its schema sooner than in a process that has just started.
    database = variant.jar() == null ? Database.open(address, 2) : null;
    pgnfs = new Pgnfs(url, variant.jar());
    running = pgnfs.serve(javaOptions, flags);
  }

  /** Returns a volume of this server, which is created unless it is there. */
  public Endpoint volume(String purpose) throws IOException {
    var volume = new VolumeName(name + "-" + purpose);
    if (database != null) {
      var catalog = new Catalog(database, InstantSource.system());
      if (catalog.find(volume).isEmpty()) {
        catalog.create(volume, NewVolume.openToAll(name));
      }
    } else if (created.add(volume)) {
      pgnfs.run(List.of("volume", "create", volume.value(), "--server=" + name, "--mode=777"));
    }
    return new Endpoint("pgnfs", running.port(), running.port(), volume.value());
  }

  boolean serves(Endpoint endpoint) {
    return endpoint.port() == running.port();
  }

  public void compress(Endpoint volume, Compression compression) {
    admin(volume)
        .set(
            new VolumeChange(
                new VolumePolicy.Change(null, null, compression, null, null, null, null, null),
                null,
                null,
                null));
  }

  /** Starts one of this build's commands, which runs until it is closed. */
  public Child startCommand(String... arguments) throws IOException {
    return pgnfs.start(List.of(arguments));
  }

  public VolumeAdmin admin(Endpoint volume) {
    return new VolumeAdmin(
        requireNonNull(database), new VolumeName(volume.volume()), InstantSource.system());
  }

  public SqlSession sql() throws SQLException {
    return new SqlSession(address.connect());
  }

  /** The relay to its database, which only a distant variant has. */
  public Relay relay() {
    return requireNonNull(relay, "this server is not distant");
  }

  public void dropCaches() throws IOException {
    jmx().invoke(BEAN, "dropCaches");
  }

  /** Does what {@code pgnfs vacuum} does. */
  public void vacuum() throws IOException {
    jmx().invoke(BEAN, "vacuum");
  }

  /** The most memory that the process has had resident, as Linux reports it. */
  public long peakBytes() throws IOException {
    String line =
        Files.readAllLines(Path.of("/proc", Long.toString(running.process().pid()), "status"))
            .stream()
            .filter(each -> each.startsWith("VmHWM:"))
            .findFirst()
            .orElseThrow();
    return 1024 * Long.parseLong(CharMatcher.inRange('0', '9').retainFrom(line));
  }

  /** Returns what the process holds, once it has collected its garbage. */
  public Map<String, Double> resources() throws IOException {
    MemoryMXBean memory = jmx().platformBean(MemoryMXBean.class);
    memory.gc();
    return ImmutableMap.of(
        "Heap in use, MiB",
        memory.getHeapMemoryUsage().getUsed() / (double) (1 << 20),
        "Threads",
        (double) jmx().platformBean(ThreadMXBean.class).getThreadCount(),
        "Descriptors",
        (double) jmx().platformBean(UnixOperatingSystemMXBean.class).getOpenFileDescriptorCount());
  }

  public void stop() throws IOException {
    try (Jmx closing = management) {
      management = null;
    } finally {
      pgnfs.stop();
    }
  }

  /** Starts a new process after {@link #stop}. Earlier endpoints are useless. */
  public void start() throws IOException {
    running = pgnfs.serve(javaOptions, flags);
  }

  @Override
  public void close() throws IOException {
    try (relay;
        database;
        pgnfs) {
      stop();
    }
  }

  private Jmx jmx() throws IOException {
    if (management == null) {
      management = new Jmx(running.process());
    }
    return management;
  }
}
