package pgnfs.portmap;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.DataInputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.Channels;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import pgnfs.base.Bytes;
import pgnfs.testing.Eventually;
import pgnfs.wire.RpcClient;
import pgnfs.xdr.XdrReader;
import pgnfs.xdr.XdrWriter;

/** Against a fake rpcbind on a socket of the test's own. */
@Timeout(120)
class RegistrationTest {
  private static final InetAddress HOST = InetAddress.getLoopbackAddress();
  private static final Endpoint NFS = new Endpoint(100_003, 3, Transport.TCP, 2049);
  private static final Endpoint NLM = new Endpoint(100_021, 4, Transport.TCP, 2049);

  private final List<Mapping> entries = new CopyOnWriteArrayList<>();
  private volatile int refusedProgram;
  private Path socket;
  private ServerSocketChannel rpcbind;

  @BeforeEach
  @SuppressWarnings("FutureReturnValueIgnored") // The thread ends when the socket closes.
  void start(@TempDir Path directory) throws IOException {
    socket = directory.resolve("rpcbind");
    rpcbind =
        ServerSocketChannel.open(StandardProtocolFamily.UNIX)
            .bind(UnixDomainSocketAddress.of(socket));
    Eventually.inThread(
        () -> {
          while (true) {
            try (SocketChannel connection = rpcbind.accept()) {
              answer(connection);
            }
          }
        });
  }

  @AfterEach
  void stop() throws IOException {
    rpcbind.close();
  }

  @Test
  void closingRemovesOnlyTheEntriesThatAreStillOurs() throws IOException {
    Registration registration = register();
    assertThat(entries).containsExactly(NFS.at(HOST), NLM.at(HOST));
    Mapping successor = lockManagerAt(4045);
    entries.set(1, successor);

    registration.close();
    assertThat(entries).containsExactly(successor);
  }

  @Test
  void anotherServersEntryIsReplacedOnlyOnceItIsDead() throws IOException {
    try (var other = new ServerSocket(0, 1, HOST)) {
      entries.add(lockManagerAt(other.getLocalPort()));
      assertThatThrownBy(this::register).hasMessage("another server has program 100021 there");
      assertThat(entries).containsExactly(lockManagerAt(other.getLocalPort()));
    }

    register();
    assertThat(entries).containsExactly(NFS.at(HOST), NLM.at(HOST));
  }

  @Test
  void refusalOfOneEntryLeavesNone() {
    refusedProgram = NLM.program();

    assertThatThrownBy(this::register).hasMessageContaining("refused");
    assertThat(entries).isEmpty();
  }

  private Registration register() throws IOException {
    return new Registration(socket, HOST, List.of(NFS, NLM));
  }

  private static Mapping lockManagerAt(int port) {
    return new Endpoint(NLM.program(), 4, Transport.TCP, port).at(HOST);
  }

  private void answer(SocketChannel connection) throws IOException {
    var stream = new DataInputStream(Channels.newInputStream(connection));
    var in =
        new XdrReader(Bytes.wrap(stream.readNBytes(stream.readInt() & ~RpcClient.LAST_FRAGMENT)));
    XdrWriter out = new XdrWriter().writeFixed(RpcClient.words(in.readInt(), 1, 0, 0, 0, 0));
    in.readFixed(16);
    int procedure = in.readInt();
    in.readFixed(16);
    if (procedure == PortmapProgram.DUMP) {
      entries.forEach(entry -> entry.write(out.writeBoolean(true)));
      out.writeBoolean(false);
    } else {
      Mapping entry = Mapping.read(in);
      out.writeBoolean(
          entry.program() != refusedProgram
              && (procedure == PortmapProgram.SET ? entries.add(entry) : entries.remove(entry)));
    }
    RpcClient.record(out.toBytes()).writeTo(Channels.newOutputStream(connection));
  }
}
