package pgnfs.system;

import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import pgnfs.launch.Child;
import pgnfs.testing.Eventually;
import pgnfs.testing.Relay;

/**
 * Two processes with one server name, behind a relay that follows {@code /readyz} as a load
 * balancer does.
 */
final class Pair implements AutoCloseable {
  private static final int PROBE_MILLIS = 1000;
  private static final Duration PROBE_INTERVAL = Duration.ofMillis(100);

  /** One of the two. It keeps its ports when it is started again. */
  static final class Node {
    private final Pgnfs pgnfs;
    private final int port = Ports.free();
    private final int httpPort = Ports.free();
    private volatile Child process;
    private volatile boolean isReady;

    private Node(Pgnfs pgnfs) throws IOException {
      this.pgnfs = pgnfs;
      start();
    }

    void start() throws IOException {
      process =
          pgnfs.start("serve", "--port=" + port, "--http-port=" + httpPort, "--wait-for-database");
    }

    Child process() {
      return process;
    }

    InetSocketAddress address() {
      return new InetSocketAddress(InetAddress.getLoopbackAddress(), port);
    }

    boolean isReady() {
      return isReady;
    }

    /** Returns what /readyz says now, or nothing if it does not answer. */
    String state() {
      try {
        var probe =
            (HttpURLConnection)
                URI.create("http://127.0.0.1:" + httpPort + "/readyz")
                    .toURL()
                    .openConnection(Proxy.NO_PROXY);
        probe.setConnectTimeout(PROBE_MILLIS);
        probe.setReadTimeout(PROBE_MILLIS);
        try (var body =
            probe.getResponseCode() == 200 ? probe.getInputStream() : probe.getErrorStream()) {
          return body == null
              ? ""
              : new String(body.readAllBytes(), StandardCharsets.UTF_8).strip();
        }
      } catch (IOException e) {
        return "";
      }
    }
  }

  private final List<Node> nodes;
  private final Relay front;
  private volatile @Nullable Node target;
  private volatile boolean isClosed;

  Pair(Pgnfs first, Pgnfs second) throws Exception {
    nodes = List.of(new Node(first), new Node(second));
    front = new Relay(() -> Optional.ofNullable(target).map(node -> node.port).orElse(0));
    nodes.forEach(node -> Eventually.inThread(() -> follow(node)));
    awaitBoth();
  }

  List<Node> nodes() {
    return nodes;
  }

  /** The relay that clients connect to. */
  Relay front() {
    return front;
  }

  InetSocketAddress address() {
    return new InetSocketAddress(InetAddress.getLoopbackAddress(), front.port());
  }

  /** Returns the one that clients are sent to, or else the first. */
  Node active() {
    return Objects.requireNonNullElse(target, nodes.get(0));
  }

  Node other(Node node) {
    return nodes.get(1 - nodes.indexOf(node));
  }

  /** Waits until one serves and the other stands by. */
  void awaitBoth() throws Exception {
    nodes
        .get(0)
        .process()
        .awaitUntil(
            () -> {
              Node active = active();
              return active.isReady()
                  && active.state().equals("serving")
                  && other(active).state().equals("standing by");
            });
  }

  @Override
  public void close() {
    isClosed = true;
    front.close();
  }

  private boolean follow(Node node) throws InterruptedException {
    while (!isClosed) {
      steer(node, node.state().equals("serving"));
      Thread.sleep(PROBE_INTERVAL.toMillis());
    }
    return true;
  }

  /**
   * Connections stay with a process that is not ready, until another is. Of two, the later one
   * wins.
   */
  private synchronized void steer(Node node, boolean isReady) {
    Node present = target;
    boolean isPreferred = !node.isReady || present == null || !present.isReady;
    node.isReady = isReady;
    if (isReady && isPreferred && !node.equals(present)) {
      target = node;
      front.cut();
    }
  }
}
