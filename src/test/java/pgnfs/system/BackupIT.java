package pgnfs.system;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import pgnfs.base.Bytes;
import pgnfs.fs.Caller;
import pgnfs.launch.Server;
import pgnfs.testing.AsRoot;
import pgnfs.testing.Eventually;
import pgnfs.testing.TestDatabase;
import pgnfs.wire.Nfs3Client;

/** Runs the commands of docs/backup.md. What they restore must be sound, and honour old handles. */
class BackupIT {
  private static final Bytes CONTENTS = AsRoot.noise(1, 300_000);

  @AutoClose private final Sandbox sandbox = new Sandbox();
  private final DataDirectory original = sandbox.dataDirectory("original");
  private final Pgnfs pgnfs = Pgnfs.on(sandbox, original);
  private Bytes handle = Bytes.EMPTY;
  private Nfs3Client.Stat before;

  /** Returns the first block of commands under a heading. */
  private static String manual(String heading) throws IOException {
    Matcher block =
        Pattern.compile("# " + heading + "\n.*?```sh\n(.*?)```", Pattern.DOTALL)
            .matcher(Files.readString(Path.of("../../docs/backup.md")));
    assertThat(block.find()).as(heading).isTrue();
    return block.group(1);
  }

  @Test
  void dumpMovesFromEmbedded15ToExternalToAnotherRoleAndTo18() throws Exception {
    Path version15 = programs(Path.of("/usr/lib/postgresql"), "15");
    Path version18 = programs(Path.of("/opt"), "postgresql-18");
    fill(pgnfs.serve("--postgres-bin=" + version15));
    TestDatabase external = sandbox.emptyDatabase();
    pgnfs.with("PATH", version15 + ":" + System.getenv("PATH")).with("NEW", external.url());
    pgnfs.shell(manual("Dump") + manual("Restore a dump")).succeeded();
    assertHandleWorks(Pgnfs.on(sandbox, external));
    assertThat(Files.getPosixFilePermissions(sandbox.path("pgnfs.dump")))
        .isEqualTo(PosixFilePermissions.fromString("rw-------"));
    assertThat(pgnfs.run("url", "--only=address").succeeded())
        .startsWith("postgres://pgnfs@127.0.0.1:");

    // The dump of an ordinary role goes to the embedded database's own.
    DataDirectory upgraded = sandbox.dataDirectory("new");
    Pgnfs.on(sandbox, external)
        .with("PATH", version18 + ":" + System.getenv("PATH"))
        .shell(manual("Dump") + manual("The embedded database's major version"))
        .succeeded();
    assertThat(upgraded.majorVersion()).isEqualTo("18");
    assertHandleWorks(Pgnfs.on(sandbox, upgraded).with("PGNFS_POSTGRES_BIN", "bundled"));
  }

  @Test
  void bundledProgramsAloneBackUpABusyDatabaseAndRecoverIt() throws Exception {
    // Nothing of PostgreSQL's is on this path.
    Path tools = Files.createDirectory(sandbox.path("tools"));
    for (String tool :
        List.of(
            "sh", "tar", "mkdir", "flock", "setpriv", "id", "true", "cat", "cp", "mv", "sync",
            "touch")) {
      Files.createSymbolicLink(tools.resolve(tool), Path.of("/usr/bin", tool));
    }
    pgnfs.with("PGNFS_POSTGRES_BIN", "bundled").with("PATH", tools.toString());
    Path archive = Files.createDirectory(sandbox.path("archive"));
    Files.setAttribute(archive, "unix:mode", 0777);
    pgnfs.with("ARCHIVE", archive.toString());
    pgnfs.shell("pgnfs volume list\n" + manual("Point-in-time recovery")).succeeded();
    Server server = pgnfs.serve();
    fill(server);
    var stop = new AtomicBoolean();
    Future<Integer> writing = Eventually.inThread(() -> writeUntil(stop, server));
    try {
      pgnfs.shell(manual("Back up the embedded database")).succeeded();
    } finally {
      stop.set(true);
    }
    assertThat(writing.get()).isPositive();
    try (Nfs3Client client = connect(server)) {
      client.create(client.mount("/data"), "wanted");
      pgnfs.with("MOMENT", Instant.now().toString().replace('T', ' ').replace("Z", "+00"));
      client.remove(client.mount("/data"), "wanted");
    }
    server.stop().succeeded();

    String[] archived = archive.toFile().list();
    DataDirectory restored = sandbox.dataDirectory("restored");
    pgnfs.shell(manual("Restore the embedded database")).succeeded();
    assertThat(restored.majorVersion()).isEqualTo("18");
    assertHandleWorks(pgnfs.with("PGNFS_DATA_DIR", restored.toString()));

    DataDirectory recovered = sandbox.dataDirectory("recovered");
    pgnfs.shell(manual("Recover to a moment")).succeeded();
    assertHandleWorks(pgnfs.with("PGNFS_DATA_DIR", recovered.toString()), "wanted");
    assertThat(archive.toFile().list())
        .as("the copies archive nothing")
        .containsExactlyInAnyOrder(archived);
  }

  @Test
  void commandsThatNeedADatabaseMakeNoneInAMistypedDirectory() throws Exception {
    for (String command :
        List.of("backup backup.tar", "export data out", "check", "vacuum", "status")) {
      assertThat(pgnfs.run(command.split(" ")).refused())
          .as(command)
          .contains("no embedded database");
    }
    assertThat(original.path()).doesNotExist();
  }

  private static Path programs(Path parent, String name) throws IOException {
    return Needs.installation(parent, name, "bin/pg_dump", "PostgreSQL's programs in " + name)
        .getParent();
  }

  private static Nfs3Client connect(Server server) throws IOException {
    return new Nfs3Client(new InetSocketAddress("127.0.0.1", server.port())).as(Caller.ROOT);
  }

  /** Leaves a file that a snapshot has in an earlier state. */
  private void fill(Server server) throws Exception {
    try (Nfs3Client client = connect(server)) {
      handle = client.create(client.mkdir(client.mount("/data"), "directory", 0755), "file");
      client.write(handle, 0, Bytes.utf8("earlier"), 2);
      pgnfs.run("snapshot", "create", "data", "earlier").succeeded();
      client.write(handle, 0, CONTENTS, 2);
      before = client.getattr(handle);
    }
  }

  private static int writeUntil(AtomicBoolean stop, Server server) throws IOException {
    try (Nfs3Client client = connect(server)) {
      Bytes root = client.mount("/data");
      int count = 0;
      while (!stop.get()) {
        client.write(client.create(root, "busy" + count++), 0, CONTENTS.slice(0, 5000), 2);
      }
      return count;
    }
  }

  private void assertHandleWorks(Pgnfs restored, String... names) throws Exception {
    Server server = restored.serve();
    try (Nfs3Client client = connect(server)) {
      // A dump may have been taken after this method's own read.
      assertThat(client.getattr(handle))
          .usingRecursiveComparison()
          .ignoringFields("atime")
          .isEqualTo(before);
      assertThat(client.read(handle, 0, CONTENTS.length()).data()).isEqualTo(CONTENTS);
      Bytes past = client.mount("/data");
      for (String name : List.of(".snapshots", "earlier", "directory", "file")) {
        past = client.lookup(past, name);
      }
      assertThat(client.read(past, 0, 100).data()).hasToString("earlier");
      for (String name : names) {
        client.lookup(client.mount("/data"), name);
      }
      Bytes added = client.create(client.mount("/data"), "on port " + server.port());
      assertThat(client.getattr(added).fileId()).isGreaterThan(before.fileId());
    }
    server.stop().succeeded();
  }
}
