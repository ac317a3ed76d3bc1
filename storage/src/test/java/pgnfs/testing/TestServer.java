package pgnfs.testing;

import com.google.common.base.Suppliers;
import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Deque;
import java.util.Properties;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.function.Supplier;
import org.testcontainers.postgresql.PostgreSQLContainer;
import pgnfs.db.url.DatabaseAddress;
import pgnfs.embedded.Binaries;
import pgnfs.embedded.EmbeddedDatabase;

/** The one PostgreSQL server that all tests in a JVM share. It starts at first use. */
final class TestServer {
  private static final Supplier<DatabaseAddress> ADMINISTRATOR =
      Suppliers.memoize(TestServer::find);

  private static final Deque<Runnable> AT_EXIT = new ConcurrentLinkedDeque<>();

  static {
    Runtime.getRuntime().addShutdownHook(new Thread(() -> AT_EXIT.forEach(Runnable::run)));
  }

  private TestServer() {}

  /** Runs a step when the JVM ends, before those that were given earlier. */
  static void atExit(Runnable step) {
    AT_EXIT.push(step);
  }

  /** A login that may create databases and roles. */
  static DatabaseAddress administrator() {
    return ADMINISTRATOR.get();
  }

  /** The same login in another database. */
  static DatabaseAddress administratorOf(String database) {
    Properties login = administrator().properties();
    return administrator()
        .with(database, login.getProperty("user"), login.getProperty("password", ""));
  }

  private static DatabaseAddress find() {
    String named = System.getenv().getOrDefault("PGNFS_TEST_DATABASE", "");
    if (!named.isEmpty()) {
      return DatabaseAddress.parse(named);
    }
    if (Docker.runs()) {
      return startContainer();
    }
    System.err.println(
        "Skipped Testcontainers, since Docker does not run here: using an embedded PostgreSQL.");
    return startEmbedded();
  }

  /** Testcontainers removes the container when the JVM ends. */
  private static DatabaseAddress startContainer() {
    var container =
        new PostgreSQLContainer("postgres:18").withCommand("postgres", "-c", "max_connections=200");
    container.start();
    return DatabaseAddress.parse(container.getJdbcUrl())
        .with(container.getDatabaseName(), container.getUsername(), container.getPassword());
  }

  private static DatabaseAddress startEmbedded() {
    try {
      Path directory = Files.createTempDirectory("pgnfs-test-");
      EmbeddedDatabase database = EmbeddedDatabase.open(directory, Binaries.installedOrBundled());
      atExit(() -> discard(database, directory));
      return DatabaseAddress.parse(database.url());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static void discard(EmbeddedDatabase database, Path directory) {
    database.close();
    try {
      MoreFiles.deleteRecursively(directory, RecursiveDeleteOption.ALLOW_INSECURE);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
