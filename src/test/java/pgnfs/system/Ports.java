package pgnfs.system;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.concurrent.ThreadLocalRandom;
import org.slf4j.LoggerFactory;

/** Finds ports for programs that are started again and again. */
final class Ports {
  /**
   * Below those that Linux gives to connections, one of which might take a port while its program
   * is down.
   */
  private static final int FIRST = 20_000;

  private static final int END = 32_000;

  private Ports() {}

  static int free() {
    while (true) {
      try (var socket =
          new ServerSocket(
              ThreadLocalRandom.current().nextInt(FIRST, END),
              1,
              InetAddress.getLoopbackAddress())) {
        return socket.getLocalPort();
      } catch (IOException e) {
        LoggerFactory.getLogger(Ports.class).trace("A port is taken.", e);
      }
    }
  }
}
