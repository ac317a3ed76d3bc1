package pgnfs.bench.rig;

import static java.util.Objects.requireNonNull;

import com.google.common.base.CharMatcher;
import com.google.common.collect.ImmutableMap;
import com.sun.management.UnixOperatingSystemMXBean;
import com.sun.tools.attach.AttachNotSupportedException;
import com.sun.tools.attach.VirtualMachine;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryMXBean;
import java.lang.management.ThreadMXBean;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import javax.management.JMException;
import javax.management.MBeanServerConnection;
import javax.management.ObjectName;
import javax.management.remote.JMXConnector;
import javax.management.remote.JMXConnectorFactory;
import javax.management.remote.JMXServiceURL;
import org.jspecify.annotations.Nullable;
import pgnfs.admin.Catalog;
import pgnfs.admin.NewVolume;
import pgnfs.admin.VolumeAdmin;
import pgnfs.admin.VolumeChange;
import pgnfs.db.Database;
import pgnfs.db.url.DatabaseAddress;
import pgnfs.fs.VolumeName;
import pgnfs.model.Compression;
import pgnfs.store.VolumePolicy;

/** One {@link Variant} of pgnfs, running. */
public final class Server implements AutoCloseable {
  /** Makes JMX name the loopback address, and not whatever this machine's name leads to. */
  private static final String LOCAL_JMX = "-Djava.rmi.server.hostname=127.0.0.1";

  private final String name;
  private final DatabaseAddress address;
  private final @Nullable Relay relay;
  private final Pgnfs pgnfs;
  private final Database database;
  private final List<String> flags = new ArrayList<>();
  private final List<String> javaOptions = new ArrayList<>(List.of(LOCAL_JMX));
  private int port;
  private @Nullable JMXConnector management;

  Server(Variant variant, DatabaseAddress address, Choices choices) throws IOException {
    name = variant.name();
    this.address = address;
    String url = address.urlWithPassword();
    if (variant.distance().isZero()) {
      relay = null;
    } else {
      int direct = URI.create(url).getPort();
      relay = new Relay(direct, variant.distance());
      url = url.replace(":" + direct + "/", ":" + relay.port() + "/");
    }
    flags.add("--name=" + name);
    flags.addAll(variant.flags());
    flags.addAll(choices.serveFlags());
    javaOptions.addAll(choices.javaOptions());
    javaOptions.addAll(variant.javaOptions());
    // Here a new database gets its schema sooner than in a process that has just started.
    database = Database.open(address, 2);
    pgnfs = new Pgnfs(url);
    port = pgnfs.serve(javaOptions, flags).getPort();
  }

  /** Returns a volume of this server, which is created unless it is there. */
  public Endpoint volume(String purpose) {
    var volume = new VolumeName(name + "-" + purpose);
    var catalog = new Catalog(database, InstantSource.system());
    if (catalog.find(volume).isEmpty()) {
      catalog.create(volume, NewVolume.openToAll(name));
    }
    return new Endpoint("pgnfs", port, port, volume.value());
  }

  boolean serves(Endpoint endpoint) {
    return endpoint.port() == port;
  }

  public void compress(Endpoint volume, Compression compression) {
    admin(volume)
        .set(
            new VolumeChange(
                new VolumePolicy.Change(null, null, compression, null), null, null, null));
  }

  public VolumeAdmin admin(Endpoint volume) {
    return new VolumeAdmin(database, new VolumeName(volume.volume()), InstantSource.system());
  }

  /** The address of its database, without a relay. */
  public DatabaseAddress address() {
    return address;
  }

  public SqlSession sql() throws SQLException {
    return new SqlSession(address.connect());
  }

  /** The relay to its database, which only a distant variant has. */
  public Relay relay() {
    return requireNonNull(relay, "this server is not distant");
  }

  public void dropCaches() throws IOException {
    invoke("dropCaches");
  }

  /** Does what {@code pgnfs vacuum} does. */
  public void vacuum() throws IOException {
    invoke("vacuum");
  }

  /** The most memory that the process has had resident, as Linux reports it. */
  public long peakBytes() throws IOException {
    String line =
        Files.readAllLines(Path.of("/proc", Long.toString(pgnfs.pid()), "status")).stream()
            .filter(each -> each.startsWith("VmHWM:"))
            .findFirst()
            .orElseThrow();
    return 1024 * Long.parseLong(CharMatcher.inRange('0', '9').retainFrom(line));
  }

  /** Returns what the process holds, once it has collected its garbage. */
  public Map<String, Double> resources() throws IOException {
    MBeanServerConnection beans = beans();
    MemoryMXBean memory = ManagementFactory.getPlatformMXBean(beans, MemoryMXBean.class);
    memory.gc();
    return ImmutableMap.of(
        "Heap in use, MiB",
        memory.getHeapMemoryUsage().getUsed() / (double) (1 << 20),
        "Threads",
        (double) ManagementFactory.getPlatformMXBean(beans, ThreadMXBean.class).getThreadCount(),
        "Descriptors",
        (double)
            ManagementFactory.getPlatformMXBean(beans, UnixOperatingSystemMXBean.class)
                .getOpenFileDescriptorCount());
  }

  public void stop() throws IOException {
    try (JMXConnector closing = management) {
      management = null;
    } finally {
      pgnfs.stop();
    }
  }

  /** Starts a new process after {@link #stop}. Earlier endpoints are useless. */
  public void start() throws IOException {
    port = pgnfs.serve(javaOptions, flags).getPort();
  }

  @Override
  public void close() throws IOException {
    try (relay;
        database;
        pgnfs) {
      stop();
    }
  }

  private void invoke(String operation) throws IOException {
    try {
      beans().invoke(new ObjectName("pgnfs:type=Server"), operation, new Object[0], new String[0]);
    } catch (JMException e) {
      throw new IOException("pgnfs did not perform " + operation, e);
    }
  }

  @SuppressWarnings("BanJNDI") // The address is that of our own child, which gave it.
  private MBeanServerConnection beans() throws IOException {
    if (management == null) {
      try {
        VirtualMachine process = VirtualMachine.attach(Long.toString(pgnfs.pid()));
        try {
          management =
              JMXConnectorFactory.connect(new JMXServiceURL(process.startLocalManagementAgent()));
        } finally {
          process.detach();
        }
      } catch (AttachNotSupportedException e) {
        throw new IOException("pgnfs cannot be managed", e);
      }
    }
    return management.getMBeanServerConnection();
  }
}
