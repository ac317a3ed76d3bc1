package pgnfs.nlm;

import com.google.common.base.Ticker;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Timeout;
import pgnfs.base.Bytes;
import pgnfs.cli.service.NfsService;
import pgnfs.cli.service.PortmapSettings;
import pgnfs.cli.service.TestService;
import pgnfs.export.Exports;
import pgnfs.fs.ClientRecords;
import pgnfs.testing.TestStorage;
import pgnfs.wire.Nfs3Client;

/** The service on a clock of the test's, a file, and two hosts that lock it from one address. */
@Timeout(120)
abstract class NlmFixture {
  static final int GRANTED = 0;
  static final int DENIED = 1;
  static final int NOLOCKS = 2;
  static final int BLOCKED = 3;
  static final int GRACE = 4;
  static final int ROFS = 6;
  static final int STALE = 7;
  static final int FBIG = 8;
  static final int FAILED = 9;
  static final int NSM = 100_024;
  static final Duration LEASE = Duration.ofSeconds(30);

  /** Allows 4 hosts, 32 holdings and 8 waiters. */
  private static final long HEAP = 1 << 20;

  private static final AtomicInteger FILES = new AtomicInteger();

  static TestStorage storage;

  final String name = "file" + FILES.incrementAndGet();
  FakeHost fake;
  NfsService service;
  Nfs3Client client;
  Bytes root;
  Bytes file;
  Locker ann;
  Locker bob;

  private final AtomicLong now = new AtomicLong();
  private volatile Exports exports = Exports.loopbackOnly();

  @BeforeAll
  static void startStorage() {
    storage = TestStorage.start();
  }

  @AfterAll
  static void stopStorage() {
    storage.close();
  }

  @BeforeEach
  void start() throws IOException {
    ClientRecords records = storage.active().clients();
    records.list().forEach(record -> records.remove(record.kind(), record.key()));
    fake = new FakeHost();
    serve();
    root = client.mount("/data");
    file = client.create(root, name);
    makeLockers();
  }

  @AfterEach
  void stop() throws IOException {
    client.close();
    service.close();
    fake.close();
  }

  void restart() throws IOException {
    client.close();
    service.close();
    storage.restart();
    serve();
    makeLockers();
  }

  void advance(Duration time) {
    now.addAndGet(time.toNanos());
    service.sweep();
  }

  void export(String rules) {
    exports = Exports.parse(List.of(new Exports.Source("the test", rules)));
  }

  Locker locker(String host, int process) {
    return new Locker(client.rpc(), host, process, file, 0, 0);
  }

  private void makeLockers() {
    ann = locker("ann", 1);
    bob = locker("bob", 1);
  }

  private void serve() throws IOException {
    var clock =
        new Ticker() {
          @Override
          public long read() {
            return now.get();
          }
        };
    var settings =
        TestService.settings(
            new InetSocketAddress("127.0.0.1", 0),
            "default",
            () -> exports,
            LEASE,
            HEAP,
            new PortmapSettings(0, null, fake.port()),
            TestService.unpublishedMeters());
    service = TestService.start(storage.active(), settings, clock);
    client = new Nfs3Client(service.address());
  }
}
