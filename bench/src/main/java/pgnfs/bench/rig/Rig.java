package pgnfs.bench.rig;

import java.io.IOException;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import pgnfs.admin.Catalog;
import pgnfs.db.Database;
import pgnfs.embedded.Binaries;
import pgnfs.embedded.EmbeddedDatabase;
import pgnfs.fs.VolumeName;

/** An embedded database, and a {@code pgnfs serve} on it. */
public final class Rig implements AutoCloseable {
  private final Path directory;
  private final EmbeddedDatabase embedded;
  private final Pgnfs pgnfs;
  private final Lab lab;
  private List<String> flags = List.of();
  private int port;

  private Rig(Path directory, EmbeddedDatabase embedded, Pgnfs pgnfs, Choices choices)
      throws IOException {
    this.directory = directory;
    this.embedded = embedded;
    this.pgnfs = pgnfs;
    lab = new Lab(embedded.address(), choices);
    port = pgnfs.serve(List.of(), flags).port();
  }

  public static Rig start(Path directory, Binaries binaries, Choices choices) throws IOException {
    EmbeddedDatabase embedded = EmbeddedDatabase.open(directory, binaries);
    // Ctrl-C does not reach PostgreSQL.
    Runtime.getRuntime().addShutdownHook(new Thread(embedded::close));
    return new Rig(directory, embedded, new Pgnfs(embedded.url(), null), choices);
  }

  /** Restarts the server with these flags, unless it has them. Earlier clients are then useless. */
  public void serveWith(String... wanted) throws IOException {
    if (!flags.equals(List.of(wanted))) {
      flags = List.of(wanted);
      port = pgnfs.serve(List.of(), flags).port();
    }
  }

  /** Runs a command such as {@code pgnfs vacuum}, which must succeed. */
  public void command(String... arguments) throws IOException {
    pgnfs.run(List.of(arguments));
  }

  /** Creates a volume, with the flags of {@code pgnfs volume create}. */
  public void createVolume(String name, String... options) throws IOException {
    List<String> arguments = new ArrayList<>(List.of("volume", "create", name));
    arguments.addAll(List.of(options));
    pgnfs.run(arguments);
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
