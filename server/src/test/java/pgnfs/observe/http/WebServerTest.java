package pgnfs.observe.http;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import pgnfs.observe.log.CapturedLog;

/** The HTTP port as clients of any manners meet it. */
@Timeout(60)
class WebServerTest {
  private final AtomicInteger runs = new AtomicInteger();
  private final List<Socket> sockets = new ArrayList<>();
  @AutoClose private WebServer server;

  @BeforeEach
  void start() throws IOException {
    server =
        new WebServer(
            new InetSocketAddress("127.0.0.1", 0),
            Map.of(
                "/count", () -> Response.line(200, "run " + runs.incrementAndGet()),
                "/broken",
                    () -> {
                      throw new IllegalStateException("a secret");
                    }));
  }

  @AfterEach
  void closeSockets() throws IOException {
    for (Socket socket : sockets) {
      socket.close();
    }
  }

  @Test
  void getHasABodyAndHeadHasNone() throws IOException {
    assertThat(ask("GET /count?verbose"))
        .startsWith("HTTP/1.1 200")
        .contains("default-src 'none'", "nosniff")
        .endsWith("\r\n\r\nrun 1\n");
    assertThat(ask("HEAD /count")).startsWith("HTTP/1.1 200").endsWith("\r\n\r\n");
  }

  @Test
  void otherMethodsRunNothing() throws IOException {
    for (String method : List.of("POST", "PUT", "DELETE", "TRACE")) {
      assertThat(ask(method + " /count")).startsWith("HTTP/1.1 405").contains("GET, HEAD");
    }
    assertThat(runs).hasValue(0);
  }

  @Test
  void onlyAnExactPathIsServedAndNoneIsEchoed() throws IOException {
    for (String path : List.of("/count/", "/counter", "/x/../count", "/%3Ccount%3E")) {
      assertThat(ask("GET " + path)).startsWith("HTTP/1.1 404").doesNotContain("count");
    }
  }

  @Test
  void failureGoesToTheLogAndNotToTheClient() throws IOException {
    try (var log = new CapturedLog(WebServer.class)) {
      assertThat(ask("GET /broken")).startsWith("HTTP/1.1 500").doesNotContain("secret");
      assertThat(log.messages()).containsExactly("The page /broken failed.");
    }
  }

  @Test
  void hugeHeaderEndsTheConnection() throws IOException {
    assertThat(
            rest(
                send(
                    "GET /count HTTP/1.1\r\nHost: localhost\r\nX: "
                        + "a".repeat(40_000)
                        + "\r\n\r\n")))
        .isEmpty();
    assertThat(runs).hasValue(0);
  }

  @Test
  void dawdlersHoldUpNobodyAreLimitedInNumberAndAreDropped() throws IOException {
    List<Socket> dawdlers = new ArrayList<>();
    while (dawdlers.size() < WebServer.MAX_CONNECTIONS - 1) {
      dawdlers.add(send("GET /cou"));
    }
    Socket last = send("GET /count HTTP/1.1\r\nHost: localhost\r\n\r\n");
    assertThat(last.getInputStream().readNBytes(12)).asString().isEqualTo("HTTP/1.1 200");
    assertThat(ask("GET /count")).isEmpty();

    for (Socket dawdler : dawdlers) {
      assertThat(rest(dawdler)).isEmpty();
    }
    assertThat(ask("GET /count")).endsWith("run 2\n");
  }

  private String ask(String request) throws IOException {
    return rest(send(request + " HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n"));
  }

  private Socket send(String text) throws IOException {
    var socket = new Socket(server.address().getAddress(), server.address().getPort());
    sockets.add(socket);
    socket.setSoTimeout(50_000);
    socket.getOutputStream().write(text.getBytes(StandardCharsets.UTF_8));
    return socket;
  }

  private static String rest(Socket socket) throws IOException {
    try {
      return new String(socket.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
    } catch (SocketException reset) {
      return "";
    }
  }
}
