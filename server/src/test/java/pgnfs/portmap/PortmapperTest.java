package pgnfs.portmap;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.InetSocketAddress;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import pgnfs.base.Bytes;
import pgnfs.wire.RpcClient;
import pgnfs.xdr.XdrReader;

@Timeout(120)
class PortmapperTest {
  private static final int NLM = 100_021;

  private Portmapper portmapper;
  private InetSocketAddress address;
  private RpcClient client;

  @BeforeEach
  void start() throws IOException {
    portmapper =
        new Portmapper(
            new InetSocketAddress("127.0.0.1", 0),
            List.of(new Endpoint(NLM, 4, Transport.TCP, 2049)));
    address = new InetSocketAddress("127.0.0.1", portmapper.port());
    client = new RpcClient(address).as(null);
  }

  @AfterEach
  void stop() throws IOException {
    client.close();
    portmapper.close();
  }

  @Test
  void version2FindsAProgramOnItsTransportOnly() throws IOException {
    assertThat(version2(3, NLM, 4, 6, 0).readInt()).isEqualTo(2049);
    assertThat(version2(3, NLM, 4, 17, 0).readInt()).isZero();
    assertThat(version2(3, 7, 4, 6, 0).readInt()).isZero();
    assertThat(version2(4).readFixed(20)).isEqualTo(RpcClient.words(1, NLM, 4, 6, 2049));
  }

  @Test
  void laterVersionsGiveTheAddressThatWasCalled() throws IOException {
    assertThat(client.call(100_000, 3, 3, new Mapping(NLM, 1, "tcp", "")::write).readOpaque())
        .isEqualTo(Bytes.utf8("127.0.0.1.8.1"));
    assertThat(client.call(100_000, 4, 9, new Mapping(NLM, 1, "tcp", "")::write).readOpaque())
        .isEqualTo(Bytes.EMPTY);
  }

  @Test
  void changesAndIndirectCallsAreRefused() throws IOException {
    assertThat(version2(1, 7, 1, 6, 9).readBoolean()).isFalse();
    assertThat(version2(2, NLM, 4, 6, 0).readBoolean()).isFalse();
    assertThat(version2(3, NLM, 4, 6, 0).readInt()).isEqualTo(2049);

    client.send(
        client.message(1, 100_000, 2, 5, out -> out.writeFixed(RpcClient.words(NLM, 4, 0, 0))));
    assertThat(client.receive()).isEqualTo(RpcClient.words(1, 1, 0, 0, 0, 3));
  }

  @Test
  void udpAnswersNeitherJunkNorWithMoreThanItGot() throws IOException {
    try (var socket = new DatagramSocket()) {
      socket.setSoTimeout(60_000);
      for (Bytes message :
          List.of(
              Bytes.utf8("x"),
              RpcClient.words(1, 1, 0, 0, 0, 0),
              client.message(2, 100_000, 2, 4, out -> {}),
              client.message(
                  3, 100_000, 2, 3, out -> out.writeFixed(RpcClient.words(NLM, 4, 6, 0))))) {
        socket.send(new DatagramPacket(message.toArray(), message.length(), address));
      }
      var first = new DatagramPacket(new byte[1024], 1024);
      socket.receive(first);

      assertThat(Bytes.wrap(first.getData()).slice(0, first.getLength()))
          .isEqualTo(RpcClient.words(3, 1, 0, 0, 0, 0, 2049));
    }
  }

  private XdrReader version2(int procedure, int... words) throws IOException {
    return client.call(100_000, 2, procedure, out -> out.writeFixed(RpcClient.words(words)));
  }
}
