package pgnfs.testing;

import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import java.util.function.IntSupplier;
import org.slf4j.LoggerFactory;
import pgnfs.db.url.DatabaseAddress;

/** A TCP relay to a port of this machine, which can fail as a network does. */
public final class Relay implements AutoCloseable {
  private static final int SYNC_BYTES = 5;

  private final ServerSocket listener;
  private final IntSupplier target;
  private final Set<Socket> sockets = ConcurrentHashMap.newKeySet();
  private final Set<Socket> silent = ConcurrentHashMap.newKeySet();
  private final AtomicReference<Trap> trap = new AtomicReference<>();
  private final AtomicInteger sprung = new AtomicInteger();
  private final AtomicInteger refused = new AtomicInteger();
  private volatile boolean down;

  /** What becomes of a request. */
  private enum Fate {
    PASSES,
    IS_LOST,
    LOSES_REPLY,
    /** It is swallowed, like all that follows on its connection. */
    FALLS_SILENT,
    /** The same, but for its last message only, which would make PostgreSQL commit. */
    LOSES_ITS_END
  }

  /** Gives the next request that has {@code marker} its fate. */
  private record Trap(String marker, Fate fate) {}

  public Relay(TestDatabase database) throws IOException {
    this(() -> URI.create(database.url()).getPort());
  }

  /** Asks for the port at each connection. Zero turns that away. */
  public Relay(IntSupplier target) throws IOException {
    this.target = target;
    listener = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
    inBackground(this::accept);
  }

  public int port() {
    return listener.getLocalPort();
  }

  /** Returns an address without TLS, under which every statement's text is sent each time. */
  public DatabaseAddress address(TestDatabase database) {
    URI direct = URI.create(database.url());
    return DatabaseAddress.parse(
        "postgres://%s@127.0.0.1:%d%s?sslmode=disable&prepareThreshold=0"
            .formatted(direct.getRawUserInfo(), port(), direct.getRawPath()));
  }

  public void fallSilentAt(String marker) {
    trap.set(new Trap(marker, Fate.FALLS_SILENT));
  }

  public void loseEndOf(String marker) {
    trap.set(new Trap(marker, Fate.LOSES_ITS_END));
  }

  public void loseRequest(String marker) {
    trap.set(new Trap(marker, Fate.IS_LOST));
  }

  public void loseReplyTo(String marker) {
    trap.set(new Trap(marker, Fate.LOSES_REPLY));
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
    cut();
  }

  /** Closes the present connections. */
  public void cut() {
    sockets.forEach(this::forget);
  }

  /** Lets nothing through, and tells neither side. */
  public void partition() {
    down = true;
    goSilent();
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
      var server = new Socket();
      sockets.addAll(List.of(client, server));
      if (down || !connects(server)) {
        refused.incrementAndGet();
        forget(client);
        forget(server);
        continue;
      }
      var losesReply = new AtomicBoolean();
      inBackground(() -> pump(client, server, text -> fateOf(text, losesReply)));
      inBackground(
          () -> pump(server, client, text -> losesReply.get() ? Fate.IS_LOST : Fate.PASSES));
    }
  }

  private boolean connects(Socket server) {
    int port = target.getAsInt();
    try {
      if (port != 0) {
        server.connect(new InetSocketAddress(InetAddress.getLoopbackAddress(), port));
      }
      return port != 0;
    } catch (IOException e) {
      return false;
    }
  }

  private Fate fateOf(String request, AtomicBoolean losesReply) {
    Trap set = trap.get();
    if (set == null || !request.contains(set.marker()) || !trap.compareAndSet(set, null)) {
      return Fate.PASSES;
    }
    sprung.incrementAndGet();
    losesReply.set(set.fate() == Fate.LOSES_REPLY);
    return set.fate();
  }

  private void pump(Socket from, Socket to, Function<String, Fate> judge) throws IOException {
    try {
      to.setTcpNoDelay(true);
      InputStream in = from.getInputStream();
      byte[] buffer = new byte[1 << 16];
      for (int count = in.read(buffer); count > 0; count = in.read(buffer)) {
        Fate fate = judge.apply(new String(buffer, 0, count, StandardCharsets.ISO_8859_1));
        if (fate == Fate.IS_LOST) {
          return;
        }
        if (fate != Fate.FALLS_SILENT && !silent.contains(from)) {
          to.getOutputStream()
              .write(buffer, 0, fate == Fate.LOSES_ITS_END ? count - SYNC_BYTES : count);
        }
        if (fate == Fate.FALLS_SILENT || fate == Fate.LOSES_ITS_END) {
          silent.addAll(List.of(from, to));
        }
      }
    } finally {
      // Not even the end of a silent connection gets through.
      if (!silent.contains(to)) {
        forget(to);
      }
      forget(from);
    }
  }

  private void forget(Socket socket) {
    closeQuietly(socket);
    sockets.remove(socket);
    silent.remove(socket);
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
