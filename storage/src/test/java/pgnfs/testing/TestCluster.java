package pgnfs.testing;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Suppliers;
import com.google.common.collect.ObjectArrays;
import com.google.common.net.HostAndPort;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.junit.jupiter.api.Assumptions;
import pgnfs.db.Citus;
import pgnfs.db.Database;
import pgnfs.db.url.ConnectionFailures;
import pgnfs.db.url.DatabaseAddress;

/**
 * The Citus cluster whose coordinator the tests were given, if they were. A database of Citus is
 * one of the same name on each node.
 */
public final class TestCluster {
  /** One for each of two workers. More would only take longer to make. */
  public static final int SHARDS = 2;

  private record Node(String host, int port) {}

  private static final Supplier<List<Node>> WORKERS = Suppliers.memoize(TestCluster::findWorkers);

  /** Copying a database takes a fraction of the time that making one does. */
  private static final Supplier<String> EMPTY =
      Suppliers.memoize(
          () -> asTemplate(TestDatabase.create((name, password) -> createWithWorkers(name))));

  private static final Supplier<String> DISTRIBUTED =
      Suppliers.memoize(() -> asTemplate(distribute(TestDatabase.createEmpty())));

  private static final int NODES_LOCK = 1;

  private static final Set<String> REPORTED = ConcurrentHashMap.newKeySet();

  private TestCluster() {}

  public static boolean isUsed() {
    return !WORKERS.get().isEmpty();
  }

  /** Skips even under PGNFS_TEST_SKIP_NOTHING, since there is no package of Citus to install. */
  public static void require() {
    if (WORKERS.get().size() < 2) {
      skip("the tests of Citus, since PGNFS_TEST_DATABASE names no coordinator with two workers");
    }
  }

  public static void skipOnCitus(String reason) {
    if (isUsed()) {
      skip("a test on Citus, since " + reason);
    }
  }

  /** Returns the address of a test's database on some worker. */
  public static DatabaseAddress onAWorker(TestDatabase database) {
    Properties login = database.address().properties();
    return address(WORKERS.get().get(0), database.name(), login);
  }

  /** Shuts a test's database on one worker, given as HOST:PORT, or opens it again. */
  public static void setOpen(TestDatabase database, String worker, boolean isOpen) {
    var node = HostAndPort.fromString(worker);
    run(
        address(
            new Node(node.getHost(), node.getPort()),
            adminDatabase(),
            TestServer.administrator().properties()),
        "SET citus.enable_ddl_propagation = off",
        "ALTER DATABASE %s ALLOW_CONNECTIONS %s".formatted(database.name(), isOpen),
        disconnect(database.name()));
  }

  /** Makes a database for the role of the same name, in which Citus knows the workers. */
  static void createEmpty(String name, String password) {
    copy(EMPTY.get(), name, password);
  }

  static void createDistributed(String name, String password) {
    copy(DISTRIBUTED.get(), name, password);
  }

  /**
   * Runs statements as the administrator. Citus can crash if it adds a node while a role or a
   * database is being dropped, so they wait for that, also in another JVM.
   */
  static void administer(String... statements) {
    String lock = "SELECT pg_advisory_lock_shared(%d)".formatted(NODES_LOCK);
    run(TestServer.administrator(), isUsed() ? ObjectArrays.concat(lock, statements) : statements);
  }

  private static void copy(String template, String name, String password) {
    for (DatabaseAddress node : nodes(adminDatabase())) {
      run(node, "CREATE DATABASE %1$s OWNER %1$s TEMPLATE %2$s".formatted(name, template));
    }
    for (DatabaseAddress node : nodes(name)) {
      run(
          node,
          "SET citus.enable_ddl_propagation = off",
          "REASSIGN OWNED BY %s TO %s".formatted(template, name),
          // Lets each node log in to the others.
          "INSERT INTO pg_dist_authinfo VALUES (0, '%s', 'password=%s')".formatted(name, password));
    }
  }

  private static void createWithWorkers(String name) {
    nodes(adminDatabase()).forEach(node -> run(node, "CREATE DATABASE " + name));
    nodes(name).forEach(node -> run(node, "CREATE EXTENSION citus"));
    List<String> calls =
        column(
            TestServer.administrator(),
            """
            SELECT format('%s(%L, %s)', CASE groupid WHEN 0 THEN 'citus_set_coordinator_host' ELSE 'citus_add_node' END,
                          nodename, nodeport)
              FROM pg_dist_node
             WHERE isactive AND noderole = 'primary'
             ORDER BY groupid""");
    try (var lock = new Tables(TestServer.administrator())) {
      lock.run("SELECT pg_advisory_lock(%d)".formatted(NODES_LOCK));
      run(nodes(name).get(0), "SELECT " + String.join(", ", calls));
    }
  }

  /** Drops a database on each node that has it. */
  static void drop(String name) {
    administer(shut(name), "DROP DATABASE IF EXISTS " + name + " WITH (FORCE)");
    Properties login = TestServer.administrator().properties();
    for (Node worker : WORKERS.get()) {
      DatabaseAddress node = address(worker, adminDatabase(), login);
      String leftOver =
          "SELECT format('ROLLBACK PREPARED %%L', gid) FROM pg_prepared_xacts WHERE database = '%s'";
      run(node, disconnect(name));
      column(node, leftOver.formatted(name)).forEach(end -> run(address(worker, name, login), end));
      run(node, shut(name), "DROP DATABASE IF EXISTS " + name + " WITH (FORCE)");
    }
  }

  static void run(DatabaseAddress address, String... statements) {
    try (Connection connection = address.connect();
        Statement statement = connection.createStatement()) {
      for (String sql : statements) {
        statement.execute(sql);
      }
    } catch (SQLException e) {
      throw ConnectionFailures.explain(address, e);
    }
  }

  private static TestDatabase distribute(TestDatabase database) {
    try (Database pool = Database.open(database.address(), 1)) {
      Citus.distribute(pool, SHARDS);
    }
    return database;
  }

  private static String asTemplate(TestDatabase template) {
    TestServer.atExit(template::close);
    for (DatabaseAddress node : nodes(adminDatabase())) {
      run(
          node,
          "SET citus.enable_ddl_propagation = off",
          // Or it would be reassigned with the first copy's tables.
          "ALTER DATABASE %s OWNER TO CURRENT_USER".formatted(template.name()),
          "ALTER DATABASE %s ALLOW_CONNECTIONS false".formatted(template.name()),
          disconnect(template.name()));
    }
    return template.name();
  }

  /** Keeps the daemons of the other nodes from coming back while a database is dropped. */
  private static String shut(String database) {
    return "UPDATE pg_database SET datallowconn = false WHERE datname = '%s'".formatted(database);
  }

  private static String disconnect(String database) {
    return "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = '%s'"
        .formatted(database);
  }

  /** Returns the administrator's address of a database on each node, the coordinator first. */
  private static List<DatabaseAddress> nodes(String database) {
    List<DatabaseAddress> nodes = new ArrayList<>(List.of(TestServer.administratorOf(database)));
    Properties login = TestServer.administrator().properties();
    WORKERS.get().forEach(worker -> nodes.add(address(worker, database, login)));
    return nodes;
  }

  private static DatabaseAddress address(Node node, String database, Properties login) {
    return DatabaseAddress.parse("postgres://" + node.host() + ":" + node.port(), Map.of())
        .with(database, login.getProperty("user"), login.getProperty("password", ""));
  }

  private static String adminDatabase() {
    String url = TestServer.administrator().jdbcUrl();
    return url.substring(url.lastIndexOf('/') + 1);
  }

  private static List<Node> findWorkers() {
    DatabaseAddress server = TestServer.administrator();
    if (column(server, "SELECT extname FROM pg_extension WHERE extname = 'citus'").isEmpty()) {
      return List.of();
    }
    return column(
            server, "SELECT node_port || ' ' || node_name FROM citus_get_active_worker_nodes()")
        .stream()
        .map(row -> row.split(" ", 2))
        .map(parts -> new Node(parts[1], Integer.parseInt(parts[0])))
        .toList();
  }

  private static List<String> column(DatabaseAddress address, String query) {
    try (Connection connection = address.connect();
        Statement statement = connection.createStatement();
        ResultSet rows = statement.executeQuery(query)) {
      List<String> values = new ArrayList<>();
      while (rows.next()) {
        values.add(requireNonNull(rows.getString(1)));
      }
      return values;
    } catch (SQLException e) {
      throw ConnectionFailures.explain(address, e);
    }
  }

  private static void skip(String what) {
    if (REPORTED.add(what)) {
      System.err.println("Skipped " + what + ".");
    }
    Assumptions.abort(what);
  }
}
