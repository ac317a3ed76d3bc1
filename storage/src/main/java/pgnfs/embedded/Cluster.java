package pgnfs.embedded;

import com.google.common.collect.Lists;
import com.google.common.primitives.Ints;
import com.google.common.util.concurrent.Uninterruptibles;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;
import pgnfs.base.Disk;
import pgnfs.base.UserError;

/** Creates, starts and stops PostgreSQL's own directory. The caller keeps other processes out. */
final class Cluster {
  /** The name of both the role and the database. */
  static final String NAME = "pgnfs";

  private static final String STAGING_PREFIX = "initializing-";
  private static final String SETTINGS = "pgnfs.conf";
  private static final String LOG = "server.log";
  private static final Pattern COMPLAINT =
      Pattern.compile("(?:FATAL|PANIC|error): +(.*?)\\.?$", Pattern.MULTILINE);
  private static final int START_ATTEMPTS = 100;
  private static final Duration START_PAUSE = Duration.ofMillis(200);

  /** Long enough to replay or to checkpoint a full log on a slow disk. */
  static final Duration PATIENCE = Duration.ofMinutes(30);

  private final Path dataDirectory;
  private final Path directory;
  private final Binaries binaries;
  private @Nullable Programs programs;

  private record Programs(Account account, Path bin) {}

  Cluster(Path dataDirectory, Binaries binaries) {
    this.dataDirectory = dataDirectory;
    this.directory = dataDirectory.resolve("cluster");
    this.binaries = binaries;
  }

  Path directory() {
    return directory;
  }

  boolean exists() {
    return Files.exists(directory);
  }

  Optional<ProcessHandle> postmaster() throws IOException {
    return new Processes(directory).postmaster();
  }

  /**
   * Tells whether a server has the directory, even one whose processes cannot be seen from here.
   */
  boolean isInUse() throws IOException {
    return exists() && Account.isLocked(directory);
  }

  /** Builds the cluster under another name, so that it either exists whole or not at all. */
  void create(RandomPassword password) throws IOException {
    Account account = programs().account();
    try (DirectoryStream<Path> abandoned =
        Files.newDirectoryStream(dataDirectory, STAGING_PREFIX + "*")) {
      abandoned.forEach(Cluster::discard);
    }
    Path staging = Files.createTempDirectory(dataDirectory, STAGING_PREFIX);
    account.own(staging);
    String data = account.nameOf(staging);
    require(
        run(
            staging,
            "",
            "initdb",
            "-D",
            data,
            "--username=" + NAME,
            "--auth=reject",
            "--locale=C",
            "--encoding=UTF8",
            "--data-checksums",
            "--no-sync"),
        "create");
    Files.writeString(
        staging.resolve("postgresql.conf"),
        "include_if_exists = '"
            + SETTINGS
            + "'\n# Settings below this line override those of pgnfs.\n",
        StandardOpenOption.APPEND);
    Files.writeString(
        staging.resolve("pg_hba.conf"),
        """
        host all         all 127.0.0.1/32 scram-sha-256
        host replication all 127.0.0.1/32 scram-sha-256
        """);
    String sql =
        "ALTER ROLE %s PASSWORD '%s'\nCREATE DATABASE %s\n"
            .formatted(NAME, password.verifier(), NAME);
    require(
        run(staging, sql, "postgres", "--single", "-D", data, "-c", "exit_on_error=on", "postgres"),
        "create");
    Disk.syncTree(staging);
    Disk.rename(staging, directory);
  }

  private static void discard(Path staging) {
    try {
      Disk.deleteTree(staging);
    } catch (IOException e) {
      // An initdb that outlived its pgnfs may still be writing there.
      LoggerFactory.getLogger(Cluster.class).debug("Leaving {} behind", staging, e);
    }
  }

  /** Starts a cluster that has no postmaster, and waits until it has recovered. */
  void start(int port) throws IOException {
    Account account = programs().account();
    var processes = new Processes(directory);
    account.own(directory);
    Disk.setMode(directory, "rwx------");
    writeSettings(port, processes.clusterName());
    Path log = directory.resolve(LOG);
    if (Files.exists(log)) {
      Files.move(log, directory.resolve(LOG + ".old"), StandardCopyOption.REPLACE_EXISTING);
    }
    for (int attempt = 1; ; attempt++) {
      processes.clearRemains();
      // pg_ctl gives the server a session of its own, which a terminal's Ctrl-C does not reach.
      Account.Result result =
          control(
              "start",
              "--log=" + account.nameOf(directory) + "/" + LOG,
              "--options=-c cluster_name=" + processes.clusterName());
      if (result.succeeded()) {
        return;
      }
      String output = result.output() + "\n" + Disk.read(log).orElse("");
      // A killed backend can take a moment to let go of the shared memory.
      if (attempt == START_ATTEMPTS || !complaint(output).contains("is still in use")) {
        throw failure("start", output);
      }
      Uninterruptibles.sleepUninterruptibly(START_PAUSE);
    }
  }

  private void writeSettings(int port, String clusterName) throws IOException {
    String settings =
        String.format(
            Locale.ROOT,
            """
            # pgnfs writes this file at each start. Put your own settings at the end of postgresql.conf.
            listen_addresses = '127.0.0.1'
            port = %d
            unix_socket_directories = ''
            # The role has the name of the API's schema, where its own tables do not belong.
            search_path = 'public'
            cluster_name = '%s'
            """,
            port,
            clusterName);
    Disk.replace(directory.resolve(SETTINGS), settings + Tuning.forDisk(directory), "rw-r--r--");
  }

  /** Leaves no process behind, even if the postmaster has just been killed. */
  void stop() throws IOException {
    if (postmaster().isPresent()) {
      Account.Result result = control("stop", "--mode=fast");
      if (postmaster().isPresent()) {
        require(result, "stop");
      }
    }
    new Processes(directory).clearRemains();
  }

  private Account.Result control(String action, String... options) throws IOException {
    List<String> arguments = new ArrayList<>(List.of(action, "--silent", "--wait"));
    arguments.add("--timeout=" + PATIENCE.toSeconds());
    arguments.add("--pgdata=" + programs().account().nameOf(directory));
    arguments.addAll(List.of(options));
    return run(directory, "", "pg_ctl", arguments.toArray(String[]::new));
  }

  private Account.Result run(Path on, String input, String program, String... arguments)
      throws IOException {
    String path = programs().bin().resolve(program).toString();
    return programs().account().run(on, Lists.asList(path, arguments), input);
  }

  /** Found at first need: a command that joins a running server runs no program. */
  private Programs programs() throws IOException {
    if (programs == null) {
      Account account = Account.forCluster(directory);
      programs = new Programs(account, binaries.find(majorVersion(), account, dataDirectory));
    }
    return programs;
  }

  private OptionalInt majorVersion() throws IOException {
    if (!exists()) {
      return OptionalInt.empty();
    }
    return Disk.read(directory.resolve("PG_VERSION"))
        .map(Ints::tryParse)
        .map(OptionalInt::of)
        .orElseThrow(() -> new UserError(directory + " is not a PostgreSQL data directory."));
  }

  private void require(Account.Result result, String action) {
    if (!result.succeeded()) {
      throw failure(action, result.output());
    }
  }

  private UserError failure(String action, String output) {
    return new UserError(
        "Cannot %s the embedded database in %s (%s)."
            .formatted(action, dataDirectory, complaint(output)));
  }

  /** The last error in a program's output, or else its first line. */
  private static String complaint(String output) {
    return COMPLAINT
        .matcher(output)
        .results()
        .reduce((earlier, later) -> later)
        .map(match -> match.group(1))
        .orElseGet(() -> output.strip().lines().findFirst().orElse("it was killed"));
  }
}
