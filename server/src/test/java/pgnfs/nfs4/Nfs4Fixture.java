package pgnfs.nfs4;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static pgnfs.wire.Fattr.MODE;
import static pgnfs.wire.Fattr.NO_ATTRIBUTES;
import static pgnfs.wire.Fattr.attribute;
import static pgnfs.wire.FileOps.GETFH;
import static pgnfs.wire.FileOps.PUTROOTFH;
import static pgnfs.wire.FileOps.getattr;
import static pgnfs.wire.FileOps.lookup;
import static pgnfs.wire.FileOps.putfh;
import static pgnfs.wire.Nfs4Status.BADSESSION;
import static pgnfs.wire.Nfs4Status.EXPIRED;
import static pgnfs.wire.Nfs4Status.OK;
import static pgnfs.wire.Nfs4Status.STALE;
import static pgnfs.wire.StateOps.BOTH;
import static pgnfs.wire.StateOps.NONE;
import static pgnfs.wire.StateOps.unchecked;

import com.google.common.base.Ticker;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Timeout;
import pgnfs.base.Bytes;
import pgnfs.cli.service.NfsService;
import pgnfs.cli.service.ServiceSettings;
import pgnfs.cli.service.TestService;
import pgnfs.export.Exports;
import pgnfs.fs.Caller;
import pgnfs.fs.ClientRecords;
import pgnfs.testing.Eventually;
import pgnfs.testing.Relay;
import pgnfs.testing.TestDatabase;
import pgnfs.testing.TestStorage;
import pgnfs.wire.Fattr;
import pgnfs.wire.Nfs4Client;
import pgnfs.wire.Nfs4Connection;
import pgnfs.wire.Nfs4Reply;
import pgnfs.wire.Nfs4Status;
import pgnfs.wire.OpenFile;

/** The whole service on real storage. Each test has a new volume and a clock that only it moves. */
@Timeout(120)
abstract class Nfs4Fixture {
  static final Duration LEASE = Duration.ofSeconds(30);
  static final Caller USER = Caller.of(1000, 1000);

  /** The name of the file that most tests share. */
  static final String FILE = "file";

  private static final AtomicInteger NAMES = new AtomicInteger();

  static Relay relay;
  static TestStorage storage;

  NfsService service;
  String volume;
  Bytes root;

  private final AtomicLong now = new AtomicLong();
  private final List<Nfs4Connection> connections = new ArrayList<>();
  private volatile Exports exports = Exports.loopbackOnly();

  @BeforeAll
  static void startStorage() throws IOException {
    TestDatabase database = TestDatabase.create();
    relay = new Relay(database::port);
    storage = TestStorage.start(database, database.addressThrough(relay), settings -> settings);
  }

  @AfterAll
  static void stopStorage() {
    storage.close();
    relay.close();
  }

  @BeforeEach
  void startService() throws IOException {
    volume = newVolume();
    service = serve(1 << 30);
    root = rootOf(volume);
  }

  /** Leaves no grace period running and no client recorded, for the next test to wait for. */
  @AfterEach
  void stopService() {
    relay.comeUp();
    pass(LEASE.multipliedBy(3));
    connections.forEach(Nfs4Connection::close);
    service.close();
    ClientRecords records = storage.active().clients();
    records.list().forEach(record -> records.remove(record.kind(), record.key()));
  }

  static String newVolume() {
    return storage.createVolume("v" + NAMES.incrementAndGet()).name().value();
  }

  Bytes rootOf(String name) {
    return connect(0).send(PUTROOTFH, lookup(name), GETFH).get(GETFH);
  }

  ServiceSettings settings(Duration lease, long heapBytes) {
    return TestService.settings(
        new InetSocketAddress("127.0.0.1", 0), "default", () -> exports, lease, heapBytes);
  }

  /** Restarts storage and the service, which leaves every cache empty. */
  void restart() throws IOException {
    restart(storage::restart, 1 << 30);
  }

  void restart(Runnable meanwhile, long heapBytes) throws IOException {
    service.close();
    meanwhile.run();
    service = serve(heapBytes);
  }

  void pass(Duration time) {
    now.addAndGet(time.toNanos());
    service.sweep();
  }

  /** Lets just over a lease pass, in which only the given clients are heard from. */
  void passLease(Nfs4Client... awake) {
    for (int half = 0; half < 2; half++) {
      pass(LEASE.dividedBy(2).plusSeconds(1));
      Stream.of(awake).forEach(client -> assertThat(client.renew()).isEqualTo(OK));
    }
  }

  void export(String rules) {
    exports = Exports.parse(List.of(new Exports.Source("the test", rules)));
  }

  Nfs4Connection connect(int minorVersion) {
    return connect(service.address(), minorVersion);
  }

  Nfs4Connection connect(InetSocketAddress address, int minorVersion) {
    var connection = new Nfs4Connection(address, minorVersion);
    connections.add(connection);
    return connection;
  }

  /** Returns a new client that has yet to say that it has nothing to reclaim. */
  Nfs4Client newcomer(int minorVersion) {
    return newcomer(minorVersion, "client " + NAMES.incrementAndGet());
  }

  Nfs4Client newcomer(int minorVersion, String name) {
    return new Nfs4Client(connect(minorVersion), minorVersion, name).establish(1);
  }

  Nfs4Client client(int minorVersion) {
    return newcomer(minorVersion).finishReclaims();
  }

  /** Opens a file to read and write, and creates it if need be. */
  OpenFile openFile(Nfs4Client client, String name) {
    return client.open(root, unchecked(name, attribute(MODE, 0644)), BOTH, NONE);
  }

  OpenFile openFile(Nfs4Client client) {
    return openFile(client, FILE);
  }

  OpenFile openFile(Nfs4Client client, int access, int deny) {
    return client.open(root, unchecked(FILE, NO_ATTRIBUTES), access, deny);
  }

  static void assertFails(Nfs4Status status, ThrowingCallable call) {
    assertThatThrownBy(call).isInstanceOf(Nfs4Reply.Refused.class).hasMessage(status.name());
  }

  static void assertStatus(Nfs4Status status, Nfs4Reply reply) {
    assertThat(reply.status()).isEqualTo(status);
  }

  /** Checks that a file has the given attributes. */
  static void assertHas(Nfs4Client client, Bytes file, Fattr expected) {
    Fattr actual = client.on(file, getattr(expected.mask().toArray(Integer[]::new)));
    assertThat(actual.mask()).isEqualTo(expected.mask());
    assertThat(actual.values().toHex()).isEqualTo(expected.values().toHex());
  }

  /** Checks that the server no longer knows the client. */
  static void assertExpired(Nfs4Client client) {
    assertThat(client.renew()).isEqualTo(client.minorVersion() == 0 ? EXPIRED : BADSESSION);
  }

  static void awaitGone(Nfs4Client client, Bytes file) {
    Eventually.await("the file is gone", () -> client.send(putfh(file)).status() == STALE);
  }

  private NfsService serve(long heapBytes) throws IOException {
    return TestService.start(
        storage.active(),
        settings(LEASE, heapBytes),
        new Ticker() {
          @Override
          public long read() {
            return now.get();
          }
        });
  }
}
