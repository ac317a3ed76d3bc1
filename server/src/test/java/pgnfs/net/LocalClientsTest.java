package pgnfs.net;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.google.common.base.Ticker;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.StandardProtocolFamily;
import java.net.StandardSocketOptions;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Real sockets, in the kernel's own table. */
@EnabledOnOs(OS.LINUX)
@Timeout(120)
class LocalClientsTest {
  private record Link(SocketChannel client, SocketChannel accepted) {}

  private final List<SocketChannel> channels = new ArrayList<>();
  private volatile boolean trustsUs = true;
  @AutoClose private final ServerSocketChannel server = ServerSocketChannel.open();

  @AutoClose
  private final LocalClients clients =
      new LocalClients(
          SocketTable.OURS,
          uid -> trustsUs && SocketTable.OURS.isRootOrSelf(uid),
          Ticker.systemTicker());

  LocalClientsTest() throws IOException {}

  @AfterEach
  void closeChannels() throws IOException {
    for (SocketChannel channel : channels) {
      channel.close();
    }
  }

  @ParameterizedTest
  @CsvSource({
    "INET, 127.0.0.1, 127.0.0.1",
    "INET, 127.0.0.2, 127.0.0.1",
    "INET6, 127.0.0.1, 127.0.0.1",
    "INET6, ::1, ::1"
  })
  void socketsUserDecides(StandardProtocolFamily family, InetAddress from, InetAddress to)
      throws Exception {
    assumeTrue(
        family == StandardProtocolFamily.INET
            || NetworkInterface.getByInetAddress(InetAddress.getByName("::1")) != null);
    server.bind(new InetSocketAddress(to, 0));
    Link link = connect(SocketChannel.open(family).bind(new InetSocketAddress(from, 0)));
    assertThat(ask(link).get()).isTrue();
    trustsUs = false;
    assertThat(ask(link).get()).isFalse();
  }

  @Test
  void closedSocketIsNobodysThoughTheKernelListsItAsRoots() throws Exception {
    Link link = connect(SocketChannel.open());
    link.client().close();
    assertThat(ask(link).get()).isFalse();
  }

  @Test
  void resetConnectionGainsNothingFromTheNextUserOfItsPort() throws Exception {
    // A port that connect picks may be shared with other sockets, and then cannot be bound again.
    Link first = connect(SocketChannel.open().bind(null));
    var port = first.client().getLocalAddress();
    first.client().setOption(StandardSocketOptions.SO_LINGER, 0).close();
    Link second = connect(SocketChannel.open().bind(port));

    assertThat(ask(first).get()).isFalse();
    assertThat(ask(second).get()).isTrue();
  }

  @Test
  void everyOneOfACrowdIsAnsweredWhileOthersLeave() throws Exception {
    List<CompletableFuture<Boolean>> answers = new ArrayList<>();
    for (int i = 0; i < 200; i++) {
      Link leaving = connect(SocketChannel.open());
      answers.add(ask(connect(SocketChannel.open())));
      leaving.client().setOption(StandardSocketOptions.SO_LINGER, 0).close();
    }
    assertThat(answers).extracting(CompletableFuture::join).containsOnly(true);
  }

  private Link connect(SocketChannel client) throws IOException {
    channels.add(client);
    if (server.getLocalAddress() == null) {
      server.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
    }
    client.connect(server.getLocalAddress());
    SocketChannel accepted = server.accept();
    channels.add(accepted);
    accepted.configureBlocking(false);
    return new Link(client, accepted);
  }

  private CompletableFuture<Boolean> ask(Link link) {
    var answer = new CompletableFuture<Boolean>();
    clients.ask(link.accepted(), answer::complete);
    return answer;
  }
}
