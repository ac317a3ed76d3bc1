package pgnfs.nfs4j;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.base.Ticker;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterEach;
import pgnfs.base.Bytes;
import pgnfs.cli.service.Engine;
import pgnfs.cli.service.NfsService;
import pgnfs.cli.service.ServiceFixture;
import pgnfs.cli.service.TestService;
import pgnfs.export.Exports;
import pgnfs.fs.Attributes;
import pgnfs.fs.Caller;
import pgnfs.fs.Name;
import pgnfs.fs.VolumeId;
import pgnfs.observe.metrics.CallMeters;
import pgnfs.wire.Fattr;
import pgnfs.wire.Nfs3Client;
import pgnfs.wire.Nfs4Client;
import pgnfs.wire.Nfs4Connection;
import pgnfs.wire.Nfs4Reply;
import pgnfs.wire.Nfs4Status;
import pgnfs.wire.OpenFile;
import pgnfs.wire.StateOps;
import pgnfs.xdr.XdrReader;
import pgnfs.xdr.XdrWriter;

/** The whole service on real storage, on the nfs4j engine until a test switches. */
abstract class EngineFixture extends ServiceFixture {
  static final Duration LEASE = Duration.ofSeconds(30);

  final MeterRegistry registry = new SimpleMeterRegistry();

  private final AtomicLong nanos = new AtomicLong();
  private volatile Exports exports = Exports.loopbackOnly();
  private final List<Nfs4Connection> connections = new ArrayList<>();
  private Engine engine = new Nfs4jEngine();

  @Override
  protected NfsService serve(InetSocketAddress address) throws IOException {
    var settings =
        TestService.settings(
            address,
            "default",
            () -> exports,
            LEASE,
            1 << 30,
            TestService.NO_PORTMAP,
            new CallMeters(registry, Duration.ZERO, Ticker.systemTicker()));
    var ticker =
        new Ticker() {
          @Override
          public long read() {
            return nanos.get();
          }
        };
    return new NfsService(storage.active(), settings, ticker, engine);
  }

  @Override
  protected void export(String rules) {
    exports = Exports.parse(List.of(new Exports.Source("the test", rules)));
  }

  @AfterEach
  void closeConnections() {
    connections.forEach(Nfs4Connection::close);
  }

  /** Restarts on one engine or the other, and mounts the volume again. */
  void restartOn(boolean nfs4j) throws IOException {
    engine = nfs4j ? new Nfs4jEngine() : Engine.NATIVE;
    VolumeId id = volume.id();
    restart();
    volume = storage.volumes().find(id).orElseThrow();
    root = client.mount("/" + volume.name());
  }

  void outwaitGrace() {
    pass(LEASE.multipliedBy(3));
  }

  void pass(Duration time) {
    nanos.addAndGet(time.toNanos());
    service.sweep();
  }

  /** Returns a client that has yet to say that it has nothing to reclaim. */
  Nfs4Client newcomer(int minorVersion, String name) {
    var connection = new Nfs4Connection(service.address(), minorVersion);
    connections.add(connection);
    return new Nfs4Client(connection, minorVersion, name + " of " + volume.name()).establish(1);
  }

  /** Returns a new client that can open files at once. */
  Nfs4Client client4(int minorVersion) {
    outwaitGrace();
    return newcomer(minorVersion, "client " + connections.size()).finishReclaims();
  }

  /** Opens a file in the root to read and write, and creates it if need be. */
  OpenFile open(Nfs4Client opener, String name) {
    Bytes how = StateOps.unchecked(name, Fattr.NO_ATTRIBUTES);
    return opener.open(root, how, StateOps.BOTH, StateOps.NONE);
  }

  static void assertFails(Nfs4Status status, ThrowingCallable call) {
    assertThatThrownBy(call).isInstanceOf(Nfs4Reply.Refused.class).hasMessage(status.name());
  }

  /** Makes an NFSv3 call that starts with a handle, and returns its results from the status on. */
  XdrReader call3(int procedure, Bytes handle, Consumer<XdrWriter> rest) throws IOException {
    return client
        .rpc()
        .call(Nfs3Client.NFS, 3, procedure, out -> rest.accept(out.writeOpaque(handle)));
  }

  /** Returns the status of an unstable WRITE. */
  int write(Bytes file, Bytes data) throws IOException {
    return call3(
            7, file, out -> out.writeLong(0).writeInt(data.length()).writeInt(0).writeOpaque(data))
        .readInt();
  }

  /** Returns the handle from a CREATE, MKDIR or SYMLINK that must succeed. */
  Bytes make(int procedure, String name, Consumer<XdrWriter> how) throws IOException {
    XdrReader reply = call3(procedure, root, out -> how.accept(out.writeString(name)));
    assertThat(reply.readInt()).isZero();
    assertThat(reply.readBoolean()).isTrue();
    return reply.readOpaque();
  }

  Bytes create(String name, int mode) throws IOException {
    return make(8, name, out -> out.writeInt(1).writeFixed(Nfs3Client.mode(mode)));
  }

  Attributes stored(String name) {
    return volume.lookup(Caller.ROOT, volume.root(), Name.of(name)).file();
  }
}
