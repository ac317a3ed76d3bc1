package pgnfs.testing;

import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Predicate;
import org.slf4j.LoggerFactory;
import pgnfs.postgres.DatabaseAddress;

/** A TCP relay in front of a test's database, which can fail as a network does. */
public final class Relay implements AutoCloseable {
  private final ServerSocket listener;
  private final URI target;
  private final Set<Socket> sockets = ConcurrentHashMap.newKeySet();
  private final Set<Socket> silent = ConcurrentHashMap.newKeySet();
  private final AtomicReference<Trap> trap = new AtomicReference<>();
  private final AtomicInteger sprung = new AtomicInteger();
  private final AtomicInteger refused = new AtomicInteger();
  private volatile boolean down;

  /** Cuts the next connection that sends {@code marker}, before or after the database has it. */
  private record Trap(String marker, boolean delivers) {}

  public Relay(TestDatabase database) throws IOException {
    target = URI.create(database.url());
    listener = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
    inBackground(this::accept);
  }

  /** Returns an address without TLS, under which every statement's text is sent each time. */
  public DatabaseAddress address() {
    return DatabaseAddress.parse(
        "postgres://%s@127.0.0.1:%d%s?sslmode=disable&prepareThreshold=0"
            .formatted(target.getRawUserInfo(), listener.getLocalPort(), target.getRawPath()));
  }

  public void loseRequest(String marker) {
    trap.set(new Trap(marker, false));
  }

  public void loseReplyTo(String marker) {
    trap.set(new Trap(marker, true));
  }

  /** Returns how many requests or replies have been lost. */
  public int losses() {
    return sprung.get();
  }

  /** Returns how many connections were turned away while the relay was down. */
  public int refusals() {
    return refused.get();
  }

  public void goDown() {
    down = true;
    sockets.forEach(Relay::closeQuietly);
  }

  /** Makes the present connections swallow all that is sent, as if their host had vanished. */
  public void goSilent() {
    silent.addAll(sockets);
  }

  public void comeUp() {
    down = false;
  }

  @Override
  public void close() {
    closeQuietly(listener);
    goDown();
  }

  private void accept() throws IOException {
    while (true) {
      Socket client = listener.accept();
      sockets.add(client);
      if (down) {
        refused.incrementAndGet();
        client.close();
        continue;
      }
      var server = new Socket(target.getHost(), target.getPort());
      client.setTcpNoDelay(true);
      server.setTcpNoDelay(true);
      var losesReply = new AtomicBoolean();
      inBackground(() -> pump(client, server, text -> passesRequest(text, losesReply)));
      inBackground(() -> pump(server, client, text -> !losesReply.get()));
    }
  }

  private boolean passesRequest(String text, AtomicBoolean losesReply) {
    Trap set = trap.get();
    if (set == null || !text.contains(set.marker()) || !trap.compareAndSet(set, null)) {
      return true;
    }
    sprung.incrementAndGet();
    losesReply.set(true);
    return set.delivers();
  }

  private void pump(Socket from, Socket to, Predicate<String> passes) throws IOException {
    try (from;
        to) {
      InputStream in = from.getInputStream();
      byte[] buffer = new byte[1 << 16];
      int count;
      while ((count = in.read(buffer)) > 0
          && passes.test(new String(buffer, 0, count, StandardCharsets.ISO_8859_1))) {
        if (!silent.contains(from) && !silent.contains(to)) {
          to.getOutputStream().write(buffer, 0, count);
        }
      }
    }
  }

  private static void inBackground(Closeable untilItFails) {
    var thread = new Thread(() -> closeQuietly(untilItFails));
    thread.setDaemon(true);
    thread.start();
  }

  private static void closeQuietly(Closeable action) {
    try {
      action.close();
    } catch (IOException e) {
      LoggerFactory.getLogger(Relay.class).trace("A relayed connection ended.", e);
    }
  }
}
