package pgnfs.system;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.TestInstance.Lifecycle.PER_CLASS;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.base.Stopwatch;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.time.Instant;
import java.time.InstantSource;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import pgnfs.admin.Claims;
import pgnfs.admin.VolumeChange;
import pgnfs.base.Bytes;
import pgnfs.db.Database;
import pgnfs.db.url.DatabaseAddress;
import pgnfs.fs.Caller;
import pgnfs.fs.MountTicket;
import pgnfs.launch.Child;
import pgnfs.launch.Outcome;
import pgnfs.launch.Server;
import pgnfs.testing.Eventually;
import pgnfs.testing.Tables;
import pgnfs.testing.TestDatabase;
import pgnfs.wire.Fattr;
import pgnfs.wire.FileOps;
import pgnfs.wire.Nfs3Client;
import pgnfs.wire.Nfs4Client;
import pgnfs.wire.Nfs4Connection;
import pgnfs.wire.Nfs4Status;
import pgnfs.wire.OpenFile;
import pgnfs.wire.StateOps;
import pgnfs.xdr.XdrReader;

/** Stages what makes a server slow, and has a command name each cause. */
@TestInstance(PER_CLASS)
class InspectingIT {
  private static final int FILE_SYNC = 2;

  @AutoClose private final Sandbox sandbox = new Sandbox();
  private final TestDatabase database = sandbox.database();
  private final Pgnfs pgnfs = Pgnfs.on(sandbox, database);
  private Server server;
  private Http http;
  private InetSocketAddress address;

  @BeforeAll
  void serve() throws Exception {
    String rules = "/ 127.0.0.1(rw,insecure)\n@keys 127.0.0.1(rw,insecure,no_root_squash)\n";
    server = pgnfs.serve("--exports=" + Files.writeString(sandbox.path("exports"), rules));
    http = Http.of(server.process());
    address = new InetSocketAddress("127.0.0.1", server.port());
  }

  @Test
  void topNamesTheHotFileAndItsUserAndEscapesThePath() throws Exception {
    try (var client = new Nfs3Client(address).as(Caller.of(1234, 1234))) {
      Bytes directory = client.mkdir(client.mount("/data"), "busy", 0755);
      Bytes cold = client.create(directory, "cold");
      Bytes hot = client.create(directory, "hot\033[2J");
      // The first interval may have begun for an earlier viewer, before this work did.
      Child text = pgnfs.start("top", "--count=2", "--rows=1");
      Child json = pgnfs.start("top", "--count=2", "--json");
      for (int turn = 0; text.isAlive() || json.isAlive(); turn++) {
        client.getattr(turn % 10 == 0 ? cold : hot);
        Thread.sleep(2);
      }

      String screens = text.finish().succeededQuietly();
      assertThat(screens.substring(screens.lastIndexOf("Server 'default'")))
          .matches("[ -~\n]*")
          .contains("data:/busy/hot\\x1b[2J", "uid 1234", "nfs3 GETATTR", "No call is waiting.")
          .doesNotContain("cold");
      String second = json.finish().succeededQuietly().lines().toList().get(1);
      JsonNode top = Json.parse(second).at("/servers/0");
      assertThat(top.get("files").findValuesAsText("path"))
          .containsExactly("/busy/hot\033[2J", "/busy/cold");
      assertThat(top.at("/volumes/0/name").asText()).isEqualTo("data");
      assertThat(top.at("/clients/0/address").asText()).isEqualTo("127.0.0.1");
    }
  }

  @Test
  void locksNamesADeadHolderAndItsWaiterWhoGetsTheLockAtTheEviction() throws Exception {
    Nfs4Client dead = client4("Linux NFSv4.1 node-1#secret");
    Nfs4Client waiter = client4("node-2");
    open(dead, "ledger").lockAll();
    dead.connection().close();
    OpenFile wanted = open(waiter, "ledger");
    assertThatThrownBy(() -> wanted.lock(StateOps.EXCLUSIVE_WAIT, 0, 10)).hasMessage("DENIED");

    assertThat(pgnfs.run("locks").succeededQuietly())
        .containsPattern(
            "\nheld +write +0-end +127.0.0.1 nfs4 .* node-1 +\\d+ s ago +data:/ledger\n")
        .containsPattern("\nwaits for node-1@127.0.0.1 +write +0-9 .* node-2 .* data:/ledger\n");
    JsonNode opens = Json.parse(pgnfs.run("opens", "node-1", "--json").succeededQuietly());
    assertThat(opens.findValuesAsText("path")).containsExactly("/ledger");
    assertThat(opens.at("/0/access").asText()).isEqualTo("both");
    assertThat(pgnfs.run("evict", "node-1").succeededQuietly()).contains("Locks: 1, opens: 1");

    waiter.connection().answer(waiter.connection().awaitCallback());
    wanted.lock(StateOps.EXCLUSIVE, 0, 10).unlock(0, 10);
    assertThat(server.process().err()).contains("Evicted").doesNotContain("secret");
  }

  @Test
  void evictFreesTheLockOfADeadNfs3Client() throws Exception {
    try (var client = new Nfs3Client(address)) {
      Bytes file = client.create(client.mount("/data"), "queue");
      Stopwatch sinceLock = Stopwatch.createStarted();
      assertThat(tryLock(client, "gone", file)).isTrue();
      assertThat(tryLock(client, "next", file)).isFalse();

      JsonNode locks = Json.parse(pgnfs.run("locks", "gone", "--json").succeededQuietly());
      assertThat(locks.findValuesAsText("path")).containsExactly("/queue");
      assertThat(locks.at("/0/pid").asInt()).isEqualTo(77);
      assertThat(locks.at("/0/client/silent_seconds").asDouble())
          .isStrictlyBetween(0.0, sinceLock.elapsed().toNanos() / 1e9);
      JsonNode evicted = Json.parse(pgnfs.run("evict", "gone", "--json").succeededQuietly());

      assertThat(evicted.findValuesAsText("locks")).containsExactly("1");
      assertThat(tryLock(client, "next", file)).isTrue();
    }
  }

  @Test
  void topAndTheLogNameTheTransactionThatBlocksACallAndThePageNamesNoFile() throws Exception {
    try (var client = new Nfs3Client(address);
        var bystander = new Tables(database);
        var blocker = new Tables(database)) {
      Bytes file = client.create(client.mount("/data"), "payroll");
      bystander.run("BEGIN; SELECT pgnfs.write_file('data', '/other', 'x')");
      blocker.run("SET application_name = 'billing'");
      blocker.run("BEGIN; SELECT pgnfs.append_file('data', '/payroll', 'x')");
      String cause =
          "the SQL transaction of PostgreSQL process " + blocker.number("SELECT pg_backend_pid()");
      var write = Eventually.inThread(() -> client.write(file, 0, Bytes.utf8("y"), FILE_SYNC));
      awaitWaitingCall();

      assertThat(pgnfs.run("top").succeededQuietly())
          .contains("nfs3 WRITE from 127.0.0.1 on data:/payroll", cause + " (")
          .contains("application billing, idle in transaction")
          .doesNotContain(" or ");
      Eventually.await("the page shows the call", () -> http.get("/status.json").contains(cause));
      assertThat(http.get("/status.json")).doesNotContain("payroll", "billing");
      server.process().awaitUntil(() -> server.process().err().contains("Waiting call"));
      assertThat(server.process().err()).contains("on data:/payroll has waited", cause);
      assertThat(http.metric("pgnfs_oldest_call_age_seconds")).isGreaterThanOrEqualTo(5);
      assertThat(write).isNotDone();

      blocker.run("ROLLBACK");
      assertThat(write.join().count()).isOne();
      Eventually.await("no call waits", () -> http.metric("pgnfs_oldest_call_age_seconds") == 0);
    }
  }

  @Test
  void topFollowsAStatementToTheProcessThatBlocksIt() throws Exception {
    try (var client = new Nfs3Client(address);
        var blocker = new Tables(database)) {
      blocker.run("SELECT pgnfs.write_file('data', '/uncached', 'x')");
      blocker.run("SELECT pgnfs.sync('data')");
      Bytes file = client.lookup(client.mount("/data"), "uncached");
      blocker.run("BEGIN; LOCK TABLE extent");
      var read = Eventually.inThread(() -> client.read(file, 0, 1));
      awaitWaitingCall();

      JsonNode call =
          Json.parse(pgnfs.run("top", "--json").succeededQuietly()).at("/servers/0/waiting/0");

      assertThat(call.at("/file/path").asText()).isEqualTo("/uncached");
      assertThat(call.at("/waits_for/kind").asText()).isEqualTo("statement");
      assertThat(call.at("/waits_for/blockers").findValuesAsText("pid"))
          .containsExactly(blocker.text("SELECT pg_backend_pid()"));
      blocker.run("ROLLBACK");
      assertThat(read.join().count()).isOne();
    }
  }

  @Test
  void claimIsShownByItsNameAndNotByItsKey() throws Exception {
    Claims.Claim claim;
    try (Database pool = Database.open(database.address(), 1)) {
      var request =
          new Claims.Request("pvc-1", "team", "default", VolumeChange.NONE, null, null, "");
      claim = new Claims(pool, InstantSource.system()).create(request);
    }
    try (var client = new Nfs3Client(address)) {
      Nfs4Client node = client4("node-3");
      Child top = pgnfs.start("top", "--json", "--rows=100");
      while (top.isAlive()) {
        client.getattr(client.mount(claim.key().path()));
        String ticket = MountTicket.of(claim.key(), Instant.now()).path().substring(1);
        node.send(FileOps.PUTROOTFH, FileOps.lookup(ticket), FileOps.GETFH).get(FileOps.GETFH);
        Thread.sleep(20);
      }

      assertThat(top.finish().succeededQuietly())
          .contains("\"volume\":\"" + claim.name().value() + "\"")
          .doesNotContainPattern("[0-9a-f]{32}");
    }
  }

  @Test
  void clientOrServerThatIsNotThereIsRefused() throws Exception {
    Child evict = pgnfs.start("evict", "192.0.2.1");
    Child top = pgnfs.start("top", "--server=absent");

    assertThat(evict.finish().refused()).contains("No client has the address or name");
    assertThat(top.finish().refused()).contains("No process is active for the server 'absent'");
  }

  @Test
  void choiceThatFitsAMachineOnEachOfTwoServersEvictsNobody() throws Exception {
    Server second = pgnfs.serve("--name=second");
    client4("node-5");
    var elsewhere = new InetSocketAddress("127.0.0.1", second.port());
    Nfs4Client successor = client4("node-6", elsewhere);

    assertThat(pgnfs.run("evict", "127.0.0.1").refused())
        .contains("Nobody was evicted", "'node-5@127.0.0.1'", "'node-6@127.0.0.1'");
    assertThat(successor.renew()).isEqualTo(Nfs4Status.OK);
    assertThat(pgnfs.run("evict", "127.0.0.1", "--all").succeededQuietly())
        .contains("'node-5'", "'node-6'", "from the server 'second'");
    second.stop();
  }

  @Test
  void evictTellsWhatOneServerDidThoughAnotherRefuses() throws Exception {
    Server third = pgnfs.serve("--name=third");
    var elsewhere = new InetSocketAddress("127.0.0.1", third.port());
    client4("node-7");
    client4("node-7#a", elsewhere);
    client4("node-7#b", elsewhere);

    Outcome mixed = pgnfs.run("evict", "node-7");

    assertThat(mixed.status()).isOne();
    assertThat(mixed.out()).hasLineCount(1).contains("'node-7'", "from the server 'default'");
    assertThat(mixed.err()).contains("'third' evicted nobody", "'node-7@127.0.0.1'");
    third.stop();
  }

  @Test
  void topNamesAReplicaThatIsDownWhileAnEvictionWaitsForIt() throws Exception {
    ReplicatedPostgres postgres = sandbox.add(new ReplicatedPostgres(sandbox));
    String url = ReplicatedPostgres.url(postgres.port());
    Pgnfs replicated = Pgnfs.on(sandbox, url);
    Server own = replicated.serve();
    try (var client = new Nfs3Client(new InetSocketAddress("127.0.0.1", own.port()));
        var application = new Tables(DatabaseAddress.parse(url))) {
      Bytes root = client.mount("/data");
      assertThat(tryLock(client, "gone", client.create(root, "queue"))).isTrue();
      postgres.stopReplica();
      // This commit keeps NOTIFY's lock while it waits.
      var commit =
          Eventually.inThread(() -> application.failureOf("CREATE TABLE public.t (); NOTIFY a"));
      var creation = Eventually.inThread(() -> client.create(root, "stuck"));
      own.process().awaitUntil(() -> own.process().err().contains("Waiting call"));
      Child eviction = replicated.start("evict", "gone");

      assertThat(replicated.run("top", "--count=2").succeededQuietly())
          .contains("nfs3 CREATE", "SyncRep");

      assertThat(commit).isNotDone();
      assertThat(eviction.isAlive()).isTrue();
      postgres.leaveReplicaBehind();
      assertThat(eviction.finish().succeededQuietly()).contains("Locks: 1");
      assertThat(commit.join()).isEqualTo("none");
      creation.join();
    }
    own.stop();
    postgres.close();
  }

  private void awaitWaitingCall() {
    Eventually.await("a call waits", () -> http.metric("pgnfs_oldest_call_age_seconds") > 0.5);
  }

  private Nfs4Client client4(String name) {
    return client4(name, address);
  }

  private Nfs4Client client4(String name, InetSocketAddress to) {
    var connection = new Nfs4Connection(to, 1);
    sandbox.<AutoCloseable>add(connection::close);
    return new Nfs4Client(connection, 1, name).establish(1).finishReclaims();
  }

  private static OpenFile open(Nfs4Client client, String name) {
    Bytes root =
        client.send(FileOps.PUTROOTFH, FileOps.lookup("data"), FileOps.GETFH).get(FileOps.GETFH);
    return client.open(
        root, StateOps.unchecked(name, Fattr.NO_ATTRIBUTES), StateOps.BOTH, StateOps.NONE);
  }

  /** Sends NLM's LOCK for a whole file, which does not wait (RFC 1813 6.2). */
  private static boolean tryLock(Nfs3Client client, String host, Bytes file) throws IOException {
    XdrReader results =
        client
            .rpc()
            .call(
                100_021,
                4,
                2,
                out -> {
                  out.writeString("cookie").writeBoolean(false).writeBoolean(true);
                  out.writeString(host).writeOpaque(file).writeString("owner").writeInt(77);
                  out.writeLong(0).writeLong(0).writeBoolean(false).writeInt(1);
                });
    results.readOpaque();
    return results.readInt() == 0;
  }
}
