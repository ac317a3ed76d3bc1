package pgnfs.bench.rig;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.DELETE_ON_CLOSE;
import static java.nio.file.StandardOpenOption.WRITE;

import com.google.common.collect.ObjectArrays;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.InstantSource;
import java.util.List;
import org.jspecify.annotations.Nullable;
import pgnfs.admin.Catalog;
import pgnfs.bench.figure.Samples;
import pgnfs.db.Database;
import pgnfs.embedded.Binaries;
import pgnfs.embedded.EmbeddedDatabase;
import pgnfs.fs.VolumeName;

/** An embedded database, and a {@code pgnfs serve} on it for those that use no {@link Lab}. */
public final class Rig implements AutoCloseable {
  private final Path directory;
  private final EmbeddedDatabase embedded;
  private final Pgnfs pgnfs;
  private final Lab lab;

  /** Those of the server, which is null until one is started. */
  private @Nullable List<String> flags;

  private int port;

  private Rig(Path directory, EmbeddedDatabase embedded, Pgnfs pgnfs, Choices choices) {
    this.directory = directory;
    this.embedded = embedded;
    this.pgnfs = pgnfs;
    lab = new Lab(embedded.address(), choices);
  }

  public static Rig start(Path directory, Binaries binaries, Choices choices) throws IOException {
    EmbeddedDatabase embedded = EmbeddedDatabase.open(directory, binaries);
    // Ctrl-C does not reach PostgreSQL.
    Runtime.getRuntime().addShutdownHook(new Thread(embedded::close));
    Database.open(embedded.address(), 1).close(); // Gives it the schema.
    return new Rig(directory, embedded, new Pgnfs(embedded.url(), null), choices);
  }

  /** Starts a server with these flags, unless it runs. Earlier clients are then useless. */
  public void serveWith(String... wanted) throws IOException {
    if (!List.of(wanted).equals(flags)) {
      flags = List.of(wanted);
      port = pgnfs.serve(lab.choices().javaOptions(), flags).port();
    }
  }

  /** Runs a command such as {@code pgnfs vacuum} in this process. It must succeed. */
  public void command(String... arguments) throws Exception {
    meter().here(List.of(arguments));
  }

  /** Creates a volume, with the flags of {@code pgnfs volume create}. */
  public void createVolume(String name, String... options) throws Exception {
    command(ObjectArrays.concat(new String[] {"volume", "create", name}, options, String.class));
  }

  /** Times writing one page in place and flushing it, on the database's disk. */
  public Samples flushMicros(int count) throws Exception {
    try (FileChannel file =
        FileChannel.open(directory.resolve("flushed"), CREATE, WRITE, DELETE_ON_CLOSE)) {
      Samples.Work flush =
          () -> {
            file.write(ByteBuffer.allocate(8192), 0);
            file.force(false);
          };
      return Samples.take(count, () -> 1e3 * Samples.millis(flush));
    }
  }

  public Meter meter() {
    return new Meter(embedded.url(), directory);
  }

  public Lab lab() {
    return lab;
  }

  public Mount mount(String volume) throws IOException {
    return endpoint(volume).mount();
  }

  public Clients clients(String volume, int count) throws IOException {
    return endpoint(volume).clients(count);
  }

  public SqlSession sql() throws SQLException {
    return new SqlSession(embedded.address().connect());
  }

  /** Opens the database as the commands do, for work that is too frequent to start one for. */
  public Database database() {
    return Database.open(embedded.address(), 2);
  }

  /** The size of a volume's contents in the database, as {@code pgnfs volume list} shows it. */
  public long storedBytes(String volume) {
    try (Database database = database()) {
      return new Catalog(database, InstantSource.system())
          .measure(new VolumeName(volume))
          .orElseThrow()
          .stored();
    }
  }

  /** Names what the figures depend on, the hardware's speed aside. */
  public String describe() throws SQLException {
    try (SqlSession sql = sql()) {
      return "PostgreSQL %d, Java %d, %d cores"
          .formatted(
              sql.number("SELECT current_setting('server_version_num')::integer / 10000"),
              Runtime.version().feature(),
              Runtime.getRuntime().availableProcessors());
    }
  }

  @Override
  public void close() throws IOException {
    try (embedded;
        pgnfs) {
      lab.close();
    }
  }

  private Endpoint endpoint(String volume) {
    return new Endpoint("pgnfs", port, port, volume);
  }
}
