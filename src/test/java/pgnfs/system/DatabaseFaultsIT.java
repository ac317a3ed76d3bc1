package pgnfs.system;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.collect.Sets;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import pgnfs.base.Bytes;
import pgnfs.db.Database;
import pgnfs.db.url.DatabaseAddress;
import pgnfs.fs.VolumeName;
import pgnfs.launch.Child;
import pgnfs.launch.Server;
import pgnfs.model.Inode;
import pgnfs.store.Pin;
import pgnfs.testing.Relay;
import pgnfs.testing.Tables;
import pgnfs.testing.TestDatabase;
import pgnfs.wire.Nfs3Client;

/** What a server does about a database that is not as it should be. */
class DatabaseFaultsIT {
  private static final int UNSTABLE = 0;
  private static final int FILE_SYNC = 2;
  private static final String STALE = "70";

  @AutoClose private final Sandbox sandbox = new Sandbox();

  @Test
  void databaseThatWentBackInTimeLeavesNoCacheVerifierOrHandleInForce() throws Exception {
    ReplicatedPostgres postgres = sandbox.add(new ReplicatedPostgres(sandbox));
    Relay link = sandbox.add(new Relay(postgres::port));
    Server server = Pgnfs.on(sandbox, ReplicatedPostgres.url(link.port())).serve();
    Nfs3Client client =
        sandbox.add(Witness.hardMount(new InetSocketAddress("127.0.0.1", server.port())));
    Bytes root = client.mount("/data");
    Bytes old = client.create(root, "old");
    client.write(old, 0, Bytes.utf8("kept"), FILE_SYNC);
    postgres.leaveReplicaBehind();
    // A new process draws inode numbers of which the replica never hears.
    server.stop();
    server.start();
    Map<Long, Bytes> lost = createMany(client, root);
    client.write(old, 0, Bytes.utf8("lost"), FILE_SYNC);
    long verifier = client.write(old, 4, Bytes.utf8(" too"), UNSTABLE).verifier();

    postgres.failOver(Duration.ZERO);

    Set<Long> reused = Sets.intersection(lost.keySet(), createMany(client, root).keySet());
    assertThat(client.read(old, 0, 100).data()).isEqualTo(Bytes.utf8("kept"));
    assertThat(client.commit(old)).isNotEqualTo(verifier);
    assertThat(reused)
        .isNotEmpty()
        .allSatisfy(
            number -> assertThatThrownBy(() -> client.getattr(lost.get(number))).hasMessage(STALE));
  }

  /**
   * Returns the handles by inode number. A sequence skips some numbers in a failover, and these are
   * more.
   */
  private static Map<Long, Bytes> createMany(Nfs3Client client, Bytes directory)
      throws IOException {
    Map<Long, Bytes> handles = new HashMap<>();
    while (handles.size() < 50) {
      Bytes file = client.create(directory, "new" + handles.size());
      handles.put(client.getattr(file).fileId(), file);
    }
    return handles;
  }

  @Test
  void serverThatIsCutOffSendsItsClientsAway() throws Exception {
    TestDatabase database = sandbox.database();
    Relay link = sandbox.add(new Relay(database::port));
    Server server =
        Pgnfs.on(sandbox, database.url().replaceFirst(":\\d+/", ":" + link.port() + "/")).serve();
    Nfs3Client client =
        sandbox.add(new Nfs3Client(new InetSocketAddress("127.0.0.1", server.port())));
    client.mount("/data");
    link.goDown();
    assertThat(client.rpc().awaitClose()).isZero();
    assertThat(server.process().isAlive()).isTrue();
  }

  @Test
  void readOnlyDatabaseIsNamedAndCanBeWaitedFor() throws Exception {
    TestDatabase database = sandbox.database();
    Pgnfs pgnfs = Pgnfs.on(sandbox, database);
    pgnfs.run("volume", "list").succeeded();
    TestDatabase.administer(
        "ALTER ROLE " + database.name() + " SET default_transaction_read_only = on");
    assertThat(pgnfs.run("serve", "--port=0").err()).contains("is read-only");

    Child waiting = pgnfs.start("serve", "--port=0", "--wait-for-database");
    waiting.awaitOutput("is read-only.* Waiting");
    TestDatabase.administer(
        "ALTER ROLE " + database.name() + " RESET default_transaction_read_only");
    waiting.awaitOutput(Server.READY);
  }

  @Test
  void replicaCanBeReadAndAReadOnlyPrimaryIsNotTakenForOne() throws Exception {
    ReplicatedPostgres postgres = sandbox.add(new ReplicatedPostgres(sandbox));
    postgres.makeReplicaImpatient();
    String url = ReplicatedPostgres.url(postgres.port());
    Pgnfs primary = Pgnfs.on(sandbox, url);
    Pgnfs replica = Pgnfs.on(sandbox, ReplicatedPostgres.url(postgres.replicaPort()));
    Child server = primary.start("serve", "--port=0", "--log-level=info");
    server.awaitOutput(Server.READY);
    Tables tables = sandbox.add(new Tables(DatabaseAddress.parse(url)));
    tables.run("SET synchronous_commit = remote_apply");
    tables.run("SELECT pgnfs.write_file('data', '/f', 'kept')");
    primary.run("snapshot", "create", "data", "s").succeeded();
    tables.run("SELECT pgnfs.write_file('data', '/f', 'later')");

    var address = DatabaseAddress.parse(ReplicatedPostgres.url(postgres.replicaPort()));
    try (Database pool = Database.open(address, 1);
        Pin pin = Pin.take(pool, new VolumeName("data"), "s", InstantSource.system())) {
      pin.requireHeld();
      // To replay the lock, the replica has to end the pin's transaction.
      tables.run("BEGIN; LOCK snapshot; COMMIT; SELECT pgnfs.write_file('data', '/g', '')");
      assertThat(pin.tree().entries(Inode.ROOT, 0, 10).value()).hasSize(1);
    }
    assertThat(replica.run("export", "data", "-").succeeded()).contains("later");
    assertThat(replica.run("check", "--data").succeeded()).contains("no damage");
    assertThat(replica.run("status").succeeded()).contains("a replica", "the last to take");
    assertThat(replica.run("snapshot", "delete", "data", "s").refused()).contains("to the primary");

    postgres.setReadOnly(true);
    server.awaitUntil(() -> server.err().contains("is read-only by"));
    assertThat(primary.run("status").succeeded()).contains("is read-only by");
    postgres.setReadOnly(false);
    server.awaitUntil(() -> server.err().contains("The database is back"));
  }

  @Test
  void poolerWorksInSessionModeAndIsNamedInTransactionMode() throws Exception {
    Needs.programs("pgbouncer");
    TestDatabase database = sandbox.database();
    URI direct = URI.create(database.url());
    int port = Ports.free();
    Path users =
        Files.writeString(
            sandbox.path("users"), '"' + direct.getUserInfo().replace(":", "\" \"") + "\"\n");
    String target =
        "host=%s port=%d dbname=%s".formatted(direct.getHost(), direct.getPort(), database.name());
    Path settings =
        Files.writeString(
            sandbox.path("pgbouncer.ini"),
            """
        [databases]
        by_session = %1$s pool_mode=session
        by_transaction = %1$s pool_mode=transaction
        [pgbouncer]
        listen_addr = 127.0.0.1
        listen_port = %2$d
        unix_socket_dir =
        auth_type = scram-sha-256
        auth_file = %3$s
        """
                .formatted(target, port, users));
    List<String> command = new ArrayList<>(Needs.unprivileged());
    command.addAll(List.of("/usr/sbin/pgbouncer", settings.toString()));
    Child pooler = sandbox.start(command, Map.of());
    pooler.awaitUntil(() -> pooler.err().contains("process up"));
    String url = "postgres://%s@127.0.0.1:%d/by_".formatted(direct.getRawUserInfo(), port);

    assertThat(Pgnfs.on(sandbox, url + "transaction").run("serve", "--port=0").err())
        .contains("behind a pooler in transaction mode");

    Server server = Pgnfs.on(sandbox, url + "session").serve();
    Nfs3Client client =
        sandbox.add(new Nfs3Client(new InetSocketAddress("127.0.0.1", server.port())));
    Bytes file = client.create(client.mount("/data"), "file");
    assertThat(client.write(file, 0, Bytes.utf8("text"), FILE_SYNC).count()).isEqualTo(4);
  }
}
