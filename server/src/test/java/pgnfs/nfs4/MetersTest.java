package pgnfs.nfs4;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static pgnfs.wire.FileOps.GETFH;
import static pgnfs.wire.FileOps.PUTROOTFH;
import static pgnfs.wire.FileOps.lookup;
import static pgnfs.wire.FileOps.putfh;
import static pgnfs.wire.FileOps.readdir;

import com.google.common.base.Ticker;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import pgnfs.base.Bytes;
import pgnfs.cli.service.ServiceSettings;
import pgnfs.cli.service.TestService;
import pgnfs.export.RefusalLog;
import pgnfs.nfs4.state.DelegationCounts;
import pgnfs.observe.StateCounts;
import pgnfs.observe.log.CapturedLog;
import pgnfs.observe.metrics.CallMeters;
import pgnfs.wire.Nfs3Client;
import pgnfs.wire.Nfs4Client;
import pgnfs.wire.Nfs4Connection;
import pgnfs.wire.OpenFile;
import pgnfs.wire.RpcClient;

/** What calls of every protocol do to the meters and to the log. */
class MetersTest extends Nfs4Fixture {
  private final MeterRegistry registry = new SimpleMeterRegistry();
  @AutoClose private final CapturedLog slowLog = new CapturedLog(CallMeters.class);
  @AutoClose private final CapturedLog refusalLog = new CapturedLog(RefusalLog.class);

  /** The clock moves by this at each reading. */
  private volatile long stepNanos;

  @Override
  ServiceSettings settings(Duration lease, long heapBytes) {
    ServiceSettings plain = super.settings(lease, heapBytes);
    var now = new AtomicLong();
    var ticker =
        new Ticker() {
          @Override
          public long read() {
            return now.addAndGet(stepNanos);
          }
        };
    return TestService.settings(
        plain.address(),
        plain.serverName(),
        plain.exports(),
        lease,
        heapBytes,
        plain.portmap(),
        new CallMeters(registry, Duration.ofSeconds(1), ticker));
  }

  @Test
  void eachOperationOfACompoundCountsOnceThoughItMovedToAWorker() {
    Nfs4Client client = client(1);
    storage.active().dropCaches();
    long calls = timer("pgnfs.call.duration", "protocol", "nfs4").count();
    long lookups = operations("nfs4", "LOOKUP");
    long getfhs = operations("nfs4", "GETFH");

    client.send(putfh(root), lookup("absent"), GETFH);

    assertThat(timer("pgnfs.call.duration", "protocol", "nfs4").count()).isEqualTo(calls + 1);
    assertThat(operations("nfs4", "PUTFH")).isOne();
    assertThat(operations("nfs4", "LOOKUP")).isEqualTo(lookups + 1);
    assertThat(operations("nfs4", "GETFH")).isEqualTo(getfhs);
    assertThat(errors()).containsExactly("nfs4 LOOKUP NOENT 1.0");
  }

  @Test
  void proceduresOfTheOtherProtocolsCountWithTheirStatus() throws IOException {
    try (var client = new Nfs3Client(service.address())) {
      Bytes file = client.create(client.mount("/" + volume), "a");
      client.write(file, 0, Bytes.wrap(new byte[100_000]), 0);
      client.read(file, 0, 100_000);
      assertThatThrownBy(() -> client.lookup(file, "b")).hasMessage("20");
      assertThatThrownBy(() -> client.mount("/absent")).hasMessage("2");
      client.rpc().call(Nfs3Client.MOUNT, 3, 5, out -> {}); // EXPORT starts with a 1, not a status.
      client
          .rpc()
          .call(
              100_021,
              4,
              4,
              out -> // UNLOCK
              out.writeString("cookie")
                      .writeString("host")
                      .writeString("no handle")
                      .writeString("owner")
                      .writeInt(1)
                      .writeLong(0)
                      .writeLong(0));
    }
    assertThat(Stream.of("CREATE", "WRITE", "READ", "LOOKUP"))
        .allMatch(name -> operations("nfs3", name) == 1);
    assertThat(errors())
        .containsExactlyInAnyOrder(
            "nfs3 LOOKUP NOTDIR 1.0", "mount MNT NOENT 1.0", "nlm UNLOCK STALE_FH 1.0");
    assertThat(counter("pgnfs.network", "direction", "received")).isBetween(100_000.0, 105_000.0);
  }

  @Test
  void numbersThatClientsInventMakeNoNewMeters() throws IOException {
    try (var client = new RpcClient(service.address())) {
      invent(client, 1000);
      int meters = registry.getMeters().size();
      for (int number : new int[] {1001, 77_777, -1, Integer.MIN_VALUE}) {
        invent(client, number);
      }
      assertThat(registry.getMeters()).hasSize(meters);
    }
    assertThat(operations("nfs4", "ILLEGAL")).isEqualTo(5);
    assertThat(counter("pgnfs.call.errors", "protocol", "other", "error", "PROG_UNAVAIL"))
        .isEqualTo(5);
    assertThat(counter("pgnfs.call.errors", "protocol", "nfs3", "error", "PROC_UNAVAIL"))
        .isEqualTo(5);
  }

  @WithAndWithoutSessions
  void clientsOpensAndLocksAreCountedWhileTheyLast(int minor) {
    OpenFile file = openFile(client(minor)).lockAll();
    assertThat(service.counts()).isEqualTo(new StateCounts(1, 1, 1, 0, DelegationCounts.NONE));
    file.unlock(0, -1);
    file.close();
    assertThat(service.counts()).isEqualTo(new StateCounts(1, 0, 0, 0, DelegationCounts.NONE));
  }

  @Test
  void volumeThatAListingLeavesOutIsNoRefusalButOneThatIsAskedForIs() {
    String hidden = newVolume();
    export("/" + volume + " *(rw)");
    Nfs4Connection connection = connect(0);
    connection.send(PUTROOTFH, readdir(0, 8192));
    assertThat(refusalLog.messages()).isEmpty();

    connection.send(PUTROOTFH, lookup(hidden));
    connection.send(PUTROOTFH, lookup(hidden));
    assertThat(counter("pgnfs.refusals")).isEqualTo(2);
    assertThat(refusalLog.messages())
        .singleElement()
        .asString()
        .contains("'/" + hidden + " 127.0.0.1(rw)'");
  }

  @Test
  void onlyAnOperationThatReachesTheThresholdIsLogged() {
    stepNanos = Duration.ofMillis(999).toNanos();
    connect(0).send(putfh(root));
    assertThat(slowLog.messages()).isEmpty();

    stepNanos = Duration.ofSeconds(1).toNanos();
    connect(0).send(putfh(root));
    assertThat(slowLog.messages())
        .containsExactly(
            "Slow operation: nfs4 PUTFH from 127.0.0.1 took 1000 ms, and ended in OK.");
    assertThat(counter("pgnfs.slow.operations")).isOne();
  }

  /** Uses the number as a program, as a procedure and as an operation. */
  private static void invent(RpcClient client, int number) throws IOException {
    client.send(client.message(1, number, number, 0, out -> {}));
    client.receive();
    client.send(client.message(2, Nfs3Client.NFS, 3, number, out -> {}));
    client.receive();
    client.call(Nfs3Client.NFS, 4, 1, out -> out.writeFixed(RpcClient.words(0, 0, 1, number)));
  }

  private long operations(String protocol, String name) {
    return timer("pgnfs.operation.duration", "protocol", protocol, "operation", name).count();
  }

  private Timer timer(String name, String... tags) {
    return registry.get(name).tags(tags).timer();
  }

  private double counter(String name, String... tags) {
    return registry.get(name).tags(tags).counter().count();
  }

  private Stream<String> errors() {
    return registry.find("pgnfs.operation.errors").counters().stream().map(MetersTest::describe);
  }

  private static String describe(Counter errors) {
    return Stream.of("protocol", "operation", "status")
        .map(errors.getId()::getTag)
        .collect(Collectors.joining(" ", "", " " + errors.count()));
  }
}
