package pgnfs.system;

import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import pgnfs.db.url.DatabaseAddress;
import pgnfs.launch.Child;
import pgnfs.testing.Eventually;
import pgnfs.testing.Tables;

/** A PostgreSQL with a synchronous streaming replica, on which pgnfs has an ordinary role. */
final class ReplicatedPostgres implements AutoCloseable {

  private static final String SETTINGS =
      """
      listen_addresses = '127.0.0.1'
      unix_socket_directories = ''
      dynamic_shared_memory_type = mmap
      shared_buffers = 32MB
      max_connections = 200
      max_wal_size = 128MB
      wal_keep_size = 128MB
      wal_retrieve_retry_interval = 100ms
      log_min_error_statement = panic
      """;

  /** One of the two servers. */
  private final class Instance {
    private final Path directory = home.resolve("cluster" + ++made);
    private final int port = Ports.free();
    private Child postmaster;

    void configure(String settings) throws IOException {
      Files.writeString(
          directory.resolve("postgresql.auto.conf"), settings + "\n", StandardOpenOption.APPEND);
    }

    void start() throws Exception {
      postmaster = launch("postgres", "-D", directory.toString(), "-p", Integer.toString(port));
      postmaster.awaitUntil(() -> postmaster.err().contains("is ready to accept"));
    }

    void signalAll(String signal) throws Exception {
      postmaster.signal("STOP"); // So that it starts no further process.
      var command = new StringJoiner(" ").add("kill -" + signal);
      postmaster.descendants().forEach(each -> command.add(Long.toString(each.pid())));
      sandbox.run("sh", "-c", command.add(Long.toString(postmaster.pid())).toString());
    }

    void kill() throws Exception {
      List<ProcessHandle> backends = postmaster.descendants();
      signalAll("KILL");
      postmaster.close();
      Eventually.await(
          "the backends are gone",
          () -> backends.stream().noneMatch(each -> each.info().command().isPresent()));
    }

    void stop() throws Exception {
      if (postmaster.isAlive()) {
        postmaster.signal("INT");
        postmaster.finish();
      }
    }

    void run(String statement) {
      try (Tables tables = connect()) {
        tables.run(statement);
      }
    }

    Tables connect() {
      return new Tables(DatabaseAddress.parse("postgres://admin@127.0.0.1:" + port + "/postgres"));
    }
  }

  private final Sandbox sandbox;
  private final Path programs;
  private final Path home;
  private int made;
  private volatile Instance primary;
  private Instance replica;

  ReplicatedPostgres(Sandbox sandbox) throws Exception {
    this.sandbox = sandbox;
    programs =
        Needs.installation(Path.of("/usr/lib/postgresql"), "\\d+", "bin/postgres", "PostgreSQL")
            .getParent();
    home = Needs.giveAway(Files.createDirectory(sandbox.path("postgres")));
    primary = new Instance();
    launch(
            "initdb",
            "--no-sync",
            "--auth=trust",
            "--username=admin",
            "--locale=C",
            "--encoding=UTF8",
            primary.directory.toString())
        .finish()
        .succeeded();
    primary.configure(SETTINGS);
    primary.start();
    primary.run("CREATE ROLE pgnfs LOGIN");
    primary.run("CREATE DATABASE pgnfs OWNER pgnfs");
    addReplica();
  }

  /** Returns the URL for pgnfs, by way of a port that leads to {@link #port}. */
  static String url(int port) {
    return "postgres://pgnfs@127.0.0.1:" + port + "/pgnfs?sslmode=disable";
  }

  /** The port of the server that is, or is about to be, the primary. */
  int port() {
    return primary.port;
  }

  int replicaPort() {
    return replica.port;
  }

  /** Has the replica end at once any transaction that holds up its replay. */
  void makeReplicaImpatient() {
    replica.run("ALTER SYSTEM SET max_standby_streaming_delay = 0");
    replica.run("SELECT pg_reload_conf()");
  }

  /** As a provider does, this also takes effect in the sessions that exist. */
  void setReadOnly(boolean isReadOnly) {
    primary.run("ALTER SYSTEM SET default_transaction_read_only = " + isReadOnly);
    primary.run("SELECT pg_reload_conf()");
  }

  void crash() throws Exception {
    primary.kill();
    primary.start();
  }

  void restart() throws Exception {
    primary.stop();
    primary.start();
  }

  void crashReplica() throws Exception {
    replica.kill();
    replica.start();
  }

  void pause(Duration time) throws Exception {
    primary.signalAll("STOP");
    Thread.sleep(time.toMillis());
    primary.signalAll("CONT");
  }

  /**
   * Kills the primary. The replica is read-only for a time, is promoted, and gets a replica of its
   * own.
   */
  void failOver(Duration readOnly) throws Exception {
    Instance old = primary;
    old.kill();
    primary = replica;
    if (!primary.postmaster.isAlive()) {
      primary.start();
    }
    Thread.sleep(readOnly.toMillis());
    primary.run("SELECT pg_promote()");
    MoreFiles.deleteRecursively(old.directory, RecursiveDeleteOption.ALLOW_INSECURE);
    addReplica();
  }

  /** Says what the primary's sessions are doing and whom they wait for, to explain a hang. */
  String activity() throws IOException {
    String log = replica.postmaster.err();
    try (Tables tables = primary.connect()) {
      return tables.text(
              """
          SELECT string_agg(concat_ws(' | ', pid, backend_type, state, wait_event, now() - xact_start,
                                      pg_blocking_pids(pid), left(query, 120)), chr(10))
            FROM pg_stat_activity""")
          + "\nThe replica's log ends with:\n"
          + log.substring(Math.max(0, log.length() - 1500));
    } catch (RuntimeException | AssertionError e) {
      return e.toString();
    }
  }

  /** Commits then wait for it. */
  void stopReplica() throws Exception {
    replica.stop();
  }

  /** Lets commits go on without the replica, so that a failover loses them. */
  void leaveReplicaBehind() throws Exception {
    replica.stop();
    waitFor("");
  }

  @Override
  public void close() throws Exception {
    replica.stop();
    primary.stop();
  }

  private void addReplica() throws Exception {
    replica = new Instance();
    String source = "host=127.0.0.1 user=admin port=" + primary.port;
    launch(
            "pg_basebackup",
            "--no-sync",
            "--no-manifest",
            "--checkpoint=fast",
            "-d",
            source,
            "-D",
            replica.directory.toString())
        .finish()
        .succeeded();
    replica.configure(
        "primary_conninfo = '"
            + source
            + " application_name=replica'\nsynchronous_standby_names = 'replica'");
    Needs.giveAway(Files.createFile(replica.directory.resolve("standby.signal")));
    replica.start();
    waitFor("replica");
  }

  private void waitFor(String standby) {
    primary.run("ALTER SYSTEM SET synchronous_standby_names = '" + standby + "'");
    primary.run("SELECT pg_reload_conf()");
  }

  private Child launch(String program, String... arguments) throws IOException {
    List<String> command = new ArrayList<>(Needs.unprivileged());
    command.add(programs.resolve(program).toString());
    command.addAll(List.of(arguments));
    return sandbox.start(command, Map.of("LC_ALL", "C"));
  }
}
