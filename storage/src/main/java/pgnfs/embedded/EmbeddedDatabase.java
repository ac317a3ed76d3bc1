package pgnfs.embedded;

import static java.util.Objects.requireNonNull;

import com.google.common.net.InetAddresses;
import com.google.common.primitives.Ints;
import com.google.common.util.concurrent.Uninterruptibles;
import java.io.IOException;
import java.io.OutputStream;
import java.net.BindException;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.nio.channels.FileLock;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.SecureRandom;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import pgnfs.base.Daemons;
import pgnfs.base.Disk;
import pgnfs.base.FreeSpace;
import pgnfs.base.UserError;
import pgnfs.db.url.ConnectionFailures;
import pgnfs.db.url.DatabaseAddress;

/**
 * One process's use of the PostgreSQL server in a data directory.
 *
 * <p>The server belongs to no process. The first user starts it, or adopts one that a killed pgnfs
 * left running, and the last one to leave stops it. File locks belong to a whole process, so a JVM
 * may open a directory only once at a time.
 */
public final class EmbeddedDatabase implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(EmbeddedDatabase.class);
  private static final SecureRandom RANDOM = new SecureRandom();
  private static final Duration PAUSE = Duration.ofMillis(200);
  private static final Duration PAUSE_AFTER_FAILURE = Duration.ofSeconds(5);

  // Below the ports of outgoing connections, one of which could take ours during a restart.
  private static final int LOWEST_PORT = 15_000;
  private static final int PORTS = 5_000;

  private final Path directory;
  private final Path passwordFile;
  private final Path portFile;
  private final Path namespaceFile;
  private final Path keepRunningFile;
  private final Cluster cluster;
  private final Ballast ballast;
  private final DirectoryLock lock;
  private final CountDownLatch closed = new CountDownLatch(1);
  private final String url;
  private boolean supervising;

  private EmbeddedDatabase(Path directory, Binaries binaries, DirectoryLock lock)
      throws IOException {
    this.directory = directory;
    this.passwordFile = directory.resolve("pgnfs.password");
    this.portFile = directory.resolve("pgnfs.port");
    this.namespaceFile = directory.resolve("pgnfs.namespace");
    this.keepRunningFile = directory.resolve("pgnfs.keep-running");
    this.cluster = new Cluster(directory, binaries);
    this.ballast = new Ballast(directory);
    this.lock = lock;
    try (FileLock turn = lock.takeTurn()) {
      boolean alone = lock.useAlone();
      claimNamespace(alone);
      if (!cluster.exists()) {
        create();
      }
      if (alone && cluster.postmaster().isEmpty()) {
        Files.deleteIfExists(keepRunningFile);
        choosePort();
      }
      this.url =
          "postgres://%s:%s@127.0.0.1:%s/%s?sslmode=disable"
              .formatted(Cluster.NAME, required(passwordFile), required(portFile), Cluster.NAME);
      ensureRunning();
      keepBallast();
    }
  }

  /** The user's data directory, or for root the system's. */
  public static Path defaultDirectory() {
    if (Account.isRoot()) {
      return Path.of("/var/lib/pgnfs");
    }
    Map<String, String> variables = System.getenv();
    Path named = Path.of(variables.getOrDefault("XDG_DATA_HOME", ""));
    Path home = Path.of(variables.getOrDefault("HOME", System.getProperty("user.home")));
    return (named.isAbsolute() ? named : home.resolve(".local/share")).resolve("pgnfs");
  }

  /** False also for a directory that may not be looked into, which {@link #open} explains. */
  public static boolean isMissingIn(Path dataDirectory) {
    return Files.notExists(new Cluster(dataDirectory, Binaries.bundled()).directory());
  }

  /** Creates and starts the database as needed, and returns once it accepts connections. */
  public static EmbeddedDatabase open(Path dataDirectory, Binaries binaries) {
    Path directory = dataDirectory.toAbsolutePath();
    try {
      if (!Files.isDirectory(directory)) {
        var mode =
            PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------"));
        Files.createDirectories(requireNonNull(directory.getParent()));
        Files.createDirectories(directory, mode);
      }
      var lock = new DirectoryLock(directory.resolve("pgnfs.lock"));
      try {
        return new EmbeddedDatabase(directory, binaries, lock);
      } catch (IOException | RuntimeException e) {
        lock.close();
        throw e;
      }
    } catch (IOException e) {
      throw explain(directory, e);
    }
  }

  public DatabaseAddress address() {
    // Refuses to hand the password to another program that has taken the port.
    return DatabaseAddress.parse(url + "&requireAuth=scram-sha-256");
  }

  /** A URL for psql and other tools. It has the password in it. */
  public String url() {
    return url;
  }

  /** Measures the room on the disk that the tables may take. */
  public FreeSpace freeSpace() {
    try (Connection connection = address().connect();
        Statement statement = connection.createStatement();
        ResultSet row =
            statement.executeQuery("SELECT pg_size_bytes(current_setting('max_wal_size'))")) {
      row.next();
      return new Headroom(cluster.directory(), row.getLong(1));
    } catch (SQLException e) {
      throw ConnectionFailures.explain(address(), e);
    } catch (IOException e) {
      throw explain(directory, e);
    }
  }

  /** Writes a tar archive that unpacks to a data directory, and holds all that was committed. */
  public void backUp(OutputStream out) throws IOException {
    try (Connection connection = address().connect()) {
      new BaseBackup(directory, cluster.directory(), out).write(connection, passwordFile);
    } catch (SQLException e) {
      throw ConnectionFailures.explain(address(), e);
    }
  }

  /** Starts the server again, on the same port, whenever it dies before {@link #close}. */
  public synchronized void supervise() {
    supervising = true;
    Daemons.start("embedded-database", this::watch);
  }

  /**
   * Keeps the server running after this process, until one that supervises it leaves.
   *
   * @return the server's process id, if no other pgnfs is using it
   */
  public synchronized Optional<Long> leaveRunning() {
    try (FileLock turn = lock.takeTurn()) {
      Disk.replace(keepRunningFile, "", "rw-------");
      return lock.useAlone() ? cluster.postmaster().map(ProcessHandle::pid) : Optional.empty();
    } catch (IOException e) {
      throw explain(directory, e);
    }
  }

  /** Stops the server, unless another process is using it or has left it running. */
  @Override
  public synchronized void close() {
    if (closed.getCount() == 0) {
      return;
    }
    closed.countDown();
    // Closing the file gives up the turn and the use at once, so the next to leave is alone.
    try (lock) {
      lock.takeTurn();
      if (supervising) {
        Files.deleteIfExists(keepRunningFile);
      }
      if (lock.useAlone() && !Files.exists(keepRunningFile)) {
        cluster.stop();
      }
    } catch (IOException e) {
      throw explain(directory, e);
    }
  }

  /** A server in another container would look dead, and a second one would ruin the files. */
  private void claimNamespace(boolean alone) throws IOException {
    String namespace = Processes.namespace();
    if (Disk.read(namespaceFile).equals(Optional.of(namespace))) {
      return;
    }
    if (!alone) {
      throw new UserError("A pgnfs in another container is using " + directory + ".");
    }
    if (cluster.isInUse()) {
      throw new UserError(
          "PostgreSQL is running on " + directory + " in another container: stop it there first.");
    }
    Disk.replace(namespaceFile, namespace, "rw-------");
  }

  private void create() throws IOException {
    RandomPassword password = RandomPassword.create();
    Disk.replace(passwordFile, password.text() + "\n", "rw-------");
    cluster.create(password);
  }

  /** Keeps the last port if it is free, so that the URL stays the same. */
  private void choosePort() throws IOException {
    Integer last = Disk.read(portFile).map(Ints::tryParse).orElse(null);
    if (last != null && isFree(last)) {
      return;
    }
    for (int attempt = 0; attempt < PORTS; attempt++) {
      int port = LOWEST_PORT + RANDOM.nextInt(PORTS);
      if (isFree(port)) {
        Disk.replace(portFile, port + "\n", "rw-------");
        return;
      }
    }
    throw new IOException("no port is free");
  }

  private static boolean isFree(int port) throws IOException {
    try (var socket = new ServerSocket()) {
      socket.bind(new InetSocketAddress(InetAddresses.forString("127.0.0.1"), port));
      return true;
    } catch (BindException e) {
      return false;
    }
  }

  private static String required(Path file) throws IOException {
    return Disk.read(file).orElseThrow(() -> new IOException(file + " is missing"));
  }

  /** An adopted server may be recovering, or on its way down. Needs the turn. */
  private void ensureRunning() throws IOException {
    for (long left = Cluster.PATIENCE.dividedBy(PAUSE); ; left--) {
      if (cluster.postmaster().isEmpty()) {
        ballast.dropIfNeeded();
        cluster.start(Integer.parseInt(required(portFile)));
      }
      try (Connection connection = address().connect()) {
        return;
      } catch (SQLException e) {
        UserError problem = ConnectionFailures.explain(address(), e);
        if (left == 0 || !problem.isOutage()) {
          throw problem;
        }
      }
      Uninterruptibles.sleepUninterruptibly(PAUSE);
    }
  }

  private void watch() {
    Duration pause = PAUSE;
    while (!Uninterruptibles.awaitUninterruptibly(closed, pause)) {
      try {
        restartIfDead();
        keepBallast();
        pause = PAUSE;
      } catch (IOException | UserError e) {
        LOG.error("The embedded database is still down: {}", e.getMessage());
        pause = PAUSE_AFTER_FAILURE;
      }
    }
  }

  private synchronized void keepBallast() {
    try {
      if (closed.getCount() > 0) {
        ballast.keep();
      }
    } catch (IOException e) {
      LOG.debug("The ballast was not written.", e);
    }
  }

  private synchronized void restartIfDead() throws IOException {
    if (closed.getCount() > 0 && cluster.postmaster().isEmpty()) {
      LOG.warn("The embedded database has stopped. Starting it again.");
      try (FileLock turn = lock.takeTurn()) {
        ensureRunning();
      }
    }
  }

  private static UserError explain(Path directory, IOException failure) {
    String reason = failure.getMessage();
    if (failure instanceof AccessDeniedException) {
      reason = "no permission for " + reason;
    } else if (failure instanceof FileAlreadyExistsException) {
      reason += " is not a directory";
    }
    return new UserError("Cannot use the data directory %s (%s).".formatted(directory, reason));
  }
}
