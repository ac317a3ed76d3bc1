package pgnfs.cli.service;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Timeout;
import pgnfs.base.Bytes;
import pgnfs.export.Exports;
import pgnfs.fs.Caller;
import pgnfs.fs.FileSystem;
import pgnfs.testing.TestStorage;
import pgnfs.wire.Nfs3Client;

/** The whole service on real storage. Each test has a volume of its own, mounted as root. */
@Timeout(120)
public abstract class ServiceFixture {
  protected static final int PERM = 1;
  protected static final int NOENT = 2;
  protected static final int ACCES = 13;
  protected static final int EXIST = 17;
  protected static final int XDEV = 18;
  protected static final int NOTDIR = 20;
  protected static final int ISDIR = 21;
  protected static final int INVAL = 22;
  protected static final int FBIG = 27;
  protected static final int ROFS = 30;
  protected static final int NAMETOOLONG = 63;
  protected static final int NOTEMPTY = 66;
  protected static final int STALE = 70;
  protected static final int BADHANDLE = 10_001;
  protected static final int NOT_SYNC = 10_002;
  protected static final int BAD_COOKIE = 10_003;
  protected static final int TOOSMALL = 10_005;
  protected static final int BADTYPE = 10_007;

  protected static final Caller USER = Caller.of(1000, 1000);

  private static final AtomicInteger VOLUMES = new AtomicInteger();

  protected static TestStorage storage;

  protected FileSystem volume;
  protected NfsService service;
  protected Nfs3Client client;
  protected Bytes root;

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
  void mountNewVolume() throws IOException {
    volume = newVolume();
    connect();
    root = client.mount("/" + volume.name());
  }

  @AfterEach
  void disconnect() throws IOException {
    client.close();
    service.close();
  }

  protected static FileSystem newVolume() {
    return storage.createVolume("v" + VOLUMES.incrementAndGet());
  }

  protected NfsService serve(InetSocketAddress address) throws IOException {
    var settings =
        TestService.settings(address, "default", () -> exports, Duration.ofSeconds(30), 1 << 30);
    return TestService.start(storage.active(), settings);
  }

  /** Restarts storage and the service, which leaves every cache empty. */
  protected void restart() throws IOException {
    disconnect();
    storage.restart();
    connect();
  }

  /** Replaces the export rules while the service runs. */
  protected void export(String rules) {
    exports = Exports.parse(List.of(new Exports.Source("the test", rules)));
  }

  protected static void assertFails(int status, ThrowingCallable call) {
    assertThatThrownBy(call).isInstanceOf(Nfs3Client.Failure.class).hasMessage("%d", status);
  }

  private void connect() throws IOException {
    service = serve(new InetSocketAddress("127.0.0.1", 0));
    client = new Nfs3Client(service.address());
  }
}
