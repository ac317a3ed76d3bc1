package pgnfs.system;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import pgnfs.launch.Server;
import pgnfs.testing.Eventually;
import pgnfs.testing.Tables;
import pgnfs.testing.TestDatabase;

/** Linux saves calls under a delegation, and still never reads old contents. */
class KernelDelegationsIT {
  private static final int ROUNDS = Integer.getInteger("pgnfs.delegations.rounds", 60);
  private static final int TAKEOVERS = Integer.getInteger("pgnfs.takeovers", 1);

  /** Defines a function that prints how many calls of some kinds the client has made. */
  private static final String CALLS =
      """
      calls() { awk -v kinds="^($1):" '$1 ~ kinds { n += $2 } END { print n }' /proc/self/mountstats; }
      """;

  @AutoClose private final Sandbox sandbox = new Sandbox();
  private final TestDatabase database = sandbox.database();
  private final Tables tables = sandbox.add(new Tables(database));

  /** What each file should hold. */
  private final Map<String, String> contents = new HashMap<>();

  /** Two clients with delegations, and one of NFSv3. */
  private final List<KernelAgent> clients = new ArrayList<>();

  @BeforeEach
  void checkMachine() {
    Needs.nativeEngine("delegations");
    KernelClient.checkNewerKernel();
  }

  @Test
  void byDefaultAFileIsReadAgainWithNoOpenAndAnotherMountStillRecallsIt() throws Exception {
    Pgnfs pgnfs = Pgnfs.on(sandbox, database);
    Server server = pgnfs.serve();
    var shell = new KernelShell(sandbox, server);
    KernelShell.Place first = shell.mount("data", "4.2");

    first.run("echo old >file; echo old >replaced; cat file replaced");
    assertThat(first.run(CALLS + "calls 'OPEN.*|CLOSE|LOCK'"))
        .isEqualTo(
            first.run(CALLS + "flock -s file cat file >/dev/null; calls 'OPEN.*|CLOSE|LOCK'"));
    Eventually.await(
        "the status shows them",
        () ->
            tables.text("SELECT string_agg(report, '') FROM process_report").contains("ions\":2"));
    assertThat(pgnfs.run("status").succeeded()).contains("0 locks, 2 delegations");

    shell.mount("data", "4.2").run("echo new >file; echo new >next; mv next replaced");
    assertThat(first.run("cat file replaced")).isEqualTo("new\nnew\n");
    assertThat(Http.of(server.process()).metric("pgnfs_delegation_recalls_total")).isEqualTo(2);
  }

  @Test
  void lockThatAHolderTookByItselfOutlastsARestartAndBindsOthers() throws Exception {
    Pgnfs pgnfs = Pgnfs.on(sandbox, database).with("PGNFS_DELEGATIONS", "write");
    Pair pair = sandbox.add(new Pair(pgnfs.with("PGNFS_LEASE", "5s"), pgnfs));
    var client = new KernelClient(sandbox, pair.front().port(), "--vers=4.2");
    KernelClient.Guest holder =
        client.start(
            CALLS
                + """
                exec 3>first 4>second; flock 3; flock 4; echo one >&3; echo two >&4
                echo "sent $(calls LOCK) locks"; pause locked
                echo three >&3; echo four >&4; exec 3>&- 4>&-; cat first second
                """);
    holder.awaitPause("locked");
    KernelClient.Guest rival =
        client.start(
            """
            try() { flock -n -E 75 $1 true || echo "$1 is refused: $?"; }
            stat -c '%n has %s bytes' first; try first; pause tried; try second; try first
            """);
    rival.awaitPause("tried");

    takeOver(pair);
    rival.resume();

    assertThat(rival.finish().succeeded())
        .containsSubsequence(
            "first has 4 bytes",
            "first is refused: 75",
            "second is refused: 75",
            "first is refused: 75");
    holder.resume();
    assertThat(holder.finish().succeeded()).contains("sent 0 locks", "one\nthree\ntwo\nfour\n");
  }

  /**
   * One file takes part in every round, and soon is no longer delegated. So each round also has a
   * file of its own.
   */
  @ParameterizedTest
  @ValueSource(strings = {"read", "write"})
  void noOpenSeesOldContentsWhileClientsAndSqlTakeTurns(String delegations) throws Exception {
    Pgnfs pgnfs = Pgnfs.on(sandbox, database).with("PGNFS_DELEGATIONS", delegations);
    pgnfs.run("volume", "create", "data").succeeded();
    change("write_file('data', n::text, 'start') FROM generate_series(-1, " + ROUNDS + ") n");
    // A client that is recalled often gets only files that are older than a minute.
    tables.run("UPDATE pgnfs_store.inode SET ctime = ctime - 3600e9");
    Pair pair = sandbox.add(new Pair(pgnfs.with("PGNFS_LEASE", "5s"), pgnfs));
    for (String client : List.of("6.1 4.2", "6.12 4.1", "6.1 3")) {
      String[] parts = client.split(" ", 2);
      clients.add(sandbox.add(new KernelAgent(sandbox, pair.front().port(), parts[0], parts[1])));
    }
    var random = new Random(1);
    double recalls = 0;

    for (int round = 1; round <= ROUNDS; round++) {
      List<String> names = List.of("-1", Integer.toString(round));
      checkAll(names);
      if (round % (ROUNDS / (TAKEOVERS + 1) + 1) == 0) {
        assertThat(Http.of(pair.active().process()).metric("pgnfs_delegations{kind=\"read\"}"))
            .isPositive();
        recalls += recallsOf(pair);
        takeOver(pair);
      }
      for (String name : names) {
        takeTurn(random.nextInt(clients.size() + 1), name, random.nextBoolean(), "r" + round);
      }
      checkAll(names);
    }

    recalls += recallsOf(pair);
    assertThat(recalls).isGreaterThan(ROUNDS / 2.0);
    System.out.printf("%d rounds and %d takeovers had %.0f recalls.%n", ROUNDS, TAKEOVERS, recalls);
  }

  /** Has one of the clients, or else SQL, add a word to a file or replace it with that. */
  private void takeTurn(int writer, String name, boolean appends, String word) throws Exception {
    if (writer < clients.size()) {
      clients.get(writer).write(name, appends ? "a" : "w", word);
    } else {
      // NFSv3 has no open that could tell of a new file under a name that its client has cached.
      String call = appends || name.equals("-1") ? "append_file" : "write_file";
      change("%s('data', '%s', '%s')".formatted(call, name, word));
      contents.put(name, call.equals("append_file") ? expected(name) + word : word);
      return;
    }
    contents.put(name, appends ? expected(name) + word : word);
  }

  private void checkAll(List<String> names) throws Exception {
    for (String name : names) {
      for (KernelAgent client : name.equals("-1") ? clients : clients.subList(0, 2)) {
        assertThat(client.read(name))
            .as("file %s on client %d", name, clients.indexOf(client))
            .isEqualTo(expected(name));
      }
      assertThat(
              tables.text("SELECT convert_from(pgnfs.read_file('data', '" + name + "'), 'UTF8')"))
          .isEqualTo(expected(name));
    }
  }

  private String expected(String name) {
    return contents.getOrDefault(name, "start");
  }

  private void change(String call) {
    tables.run("SELECT pgnfs." + call);
    tables.run("SELECT pgnfs.sync('data')");
  }

  private static double recallsOf(Pair pair) throws Exception {
    return Http.of(pair.active().process()).metric("pgnfs_delegation_recalls_total");
  }

  private static void takeOver(Pair pair) throws Exception {
    pair.awaitBoth();
    Pair.Node old = pair.active();
    old.process().close();
    Eventually.await("the standby is ready", pair.other(old)::isReady);
    old.start();
  }
}
