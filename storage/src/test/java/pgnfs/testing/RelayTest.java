package pgnfs.testing;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** The relay between a client and a server that the test plays in turn. */
class RelayTest {
  private static final Duration DELAY = Duration.ofMillis(20);

  @Test
  @Timeout(60)
  void repliesArriveWholeNeverEarlyAndAreCountedByRoundTrip() throws IOException {
    InetAddress here = InetAddress.getLoopbackAddress();
    byte[] reply = new byte[1 << 20];
    new Random(1).nextBytes(reply);
    try (var listener = new ServerSocket(0, 1, here);
        var relay = new Relay(listener::getLocalPort);
        var client = new Socket(here, relay.port());
        Socket server = listener.accept()) {
      relay.delay(DELAY);
      for (int trip = 1; trip <= 3; trip++) {
        // A request in two parts is still one round trip.
        for (int part = 0; part < 2; part++) {
          client.getOutputStream().write(part);
          assertThat(server.getInputStream().read()).isEqualTo(part);
        }
        long sent = System.nanoTime();
        server.getOutputStream().write(reply);
        assertThat(client.getInputStream().readNBytes(reply.length)).isEqualTo(reply);
        assertThat(System.nanoTime() - sent).isGreaterThanOrEqualTo(DELAY.toNanos());
        assertThat(relay.roundTrips()).isEqualTo(trip);
      }
      client.shutdownOutput();
      assertThat(server.getInputStream().read()).isEqualTo(-1);
      server.shutdownOutput();
      assertThat(client.getInputStream().read()).isEqualTo(-1);
    }
  }
}
