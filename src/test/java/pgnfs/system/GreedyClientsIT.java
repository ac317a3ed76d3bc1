package pgnfs.system;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import pgnfs.base.Bytes;
import pgnfs.launch.Server;
import pgnfs.testing.AsRoot;
import pgnfs.wire.Nfs3Client;
import pgnfs.wire.RpcClient;

/** With a heap of 512 MiB, clients that ask for too much leave another one working. */
class GreedyClientsIT {
  private static final int MIB = 1 << 20;
  private static final int FILE_SYNC = 2;
  private static final int GARBAGE_ARGS = 4;

  @AutoClose private final Sandbox sandbox = new Sandbox();
  private InetSocketAddress address;
  private Nfs3Client modest;
  private Bytes file;

  @Test
  void anotherClientWorksThroughoutAndAfterwards() throws Exception {
    Server server = Pgnfs.on(sandbox, sandbox.database()).serve();
    address = new InetSocketAddress("127.0.0.1", server.port());
    modest = sandbox.add(new Nfs3Client(address));
    file = modest.create(modest.mount("/data"), "file");
    assertModestClientWorks();

    RpcClient marker = greedy();
    marker.sendRaw(RpcClient.words(-1, 0, 0));
    assertThat(marker.awaitClose()).isZero();
    assertHugeLengthsAreRefused();
    assertModestClientWorks();

    for (int i = 0; i < 5000; i++) {
      RpcClient idle = greedy();
      // A tenth of them begin a large call, and never finish it.
      if (i % 10 == 0) {
        idle.sendRaw(RpcClient.words(RpcClient.LAST_FRAGMENT | MIB, 1));
      }
    }
    assertModestClientWorks();

    for (int i = 0; i < 8; i++) {
      RpcClient deaf = greedy();
      deaf.sendRaw(
          IntStream.range(0, 300)
              .mapToObj(
                  xid ->
                      RpcClient.record(
                          deaf.message(
                              xid,
                              Nfs3Client.NFS,
                              3,
                              Nfs3Client.Procedure.READ.ordinal(),
                              out -> out.writeOpaque(file).writeLong(0).writeInt(MIB))))
              .toArray(Bytes[]::new));
    }
    for (int i = 0; i < 20; i++) {
      assertModestClientWorks();
    }
    assertThat(server.stop().err()).doesNotContain("ERROR", "OutOfMemoryError");
  }

  private void assertHugeLengthsAreRefused() throws IOException {
    RpcClient client = greedy();
    for (int length : List.of(Integer.MAX_VALUE, Integer.MAX_VALUE - 3, -1, 300 * MIB)) {
      client.send(
          client.message(
              1,
              Nfs3Client.NFS,
              3,
              Nfs3Client.Procedure.WRITE.ordinal(),
              out ->
                  out.writeOpaque(file)
                      .writeLong(0)
                      .writeInt(length)
                      .writeInt(0)
                      .writeInt(length)));
      client.send(client.message(1, Nfs3Client.NFS, 4, 1, out -> out.writeInt(length)));
      for (int reply = 0; reply < 2; reply++) {
        assertThat(client.receive()).isEqualTo(RpcClient.words(1, 1, 0, 0, 0, GARBAGE_ARGS));
      }
    }
  }

  private RpcClient greedy() throws IOException {
    return sandbox.add(new RpcClient(address, InetAddress.getByName("127.0.0.2")));
  }

  private void assertModestClientWorks() throws IOException {
    Bytes data = AsRoot.noise(System.nanoTime(), MIB);
    modest.write(file, 0, data, FILE_SYNC);
    assertThat(modest.read(file, 0, MIB).data().sha256()).isEqualTo(data.sha256());
  }
}
