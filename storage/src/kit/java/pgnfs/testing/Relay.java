package pgnfs.testing;

import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;
import pgnfs.base.Bytes;
import pgnfs.base.Daemons;

/**
 * A TCP relay to a port of this machine, which can be as slow as a network and fail as one does.
 * Each reply is held back from the time that it came, so replies in flight wait side by side, as on
 * a wire. Unlike on a wire, TCP's own acknowledgements are not delayed.
 */
public final class Relay implements AutoCloseable {
  private static final int SYNC_BYTES = 5;
  private static final int PIECE_BYTES = 64 << 10;

  /** Pieces in flight on one connection. At 14 ms they allow gigabytes a second. */
  private static final int MAX_PIECES = 1024;

  private final ServerSocket listener;
  private final IntSupplier target;
  private final Set<Socket> sockets = ConcurrentHashMap.newKeySet();
  private final Set<Socket> silent = ConcurrentHashMap.newKeySet();
  private final AtomicReference<@Nullable Trap> trap = new AtomicReference<>();
  private final AtomicInteger sprung = new AtomicInteger();
  private final AtomicInteger refused = new AtomicInteger();
  private final AtomicLong roundTrips = new AtomicLong();
  private final ExecutorService threads = Executors.newCachedThreadPool(Daemons.named("relay-%d"));
  private volatile Duration delay = Duration.ZERO;
  private volatile boolean down;

  /** A part of a reply, and when it may arrive. An empty one is the last. */
  private record Piece(Bytes bytes, long due) {}

  @FunctionalInterface
  private interface Job {
    void run() throws IOException, InterruptedException;
  }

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

  /** Asks for the port at each connection. Zero turns that away. */
  public Relay(IntSupplier target) throws IOException {
    this.target = target;
    listener = new ServerSocket(0, 0, InetAddress.getLoopbackAddress());
    inBackground(this::accept);
  }

  public int port() {
    return listener.getLocalPort();
  }

  /** Sets what is added to each round trip. */
  public void delay(Duration value) {
    delay = value;
  }

  /** Counts the times that a client has sent something after a reply, or as its first. */
  public long roundTrips() {
    return roundTrips.get();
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
    runQuietly(listener::close);
    goDown();
    threads.shutdownNow();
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
      var link = new Link(client, server);
      inBackground(link::forwardRequests);
      inBackground(link::collectReplies);
      inBackground(link::deliverReplies);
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

  private Fate fateOf(byte[] request, int length) {
    Trap set = trap.get();
    if (set == null
        || !new String(request, 0, length, StandardCharsets.ISO_8859_1).contains(set.marker())
        || !trap.compareAndSet(set, null)) {
      return Fate.PASSES;
    }
    sprung.incrementAndGet();
    return set.fate();
  }

  private void forget(Socket socket) {
    runQuietly(socket::close);
    sockets.remove(socket);
    silent.remove(socket);
  }

  private void inBackground(Job job) {
    try {
      threads.execute(() -> runQuietly(job));
    } catch (RejectedExecutionException closed) {
      cut();
    }
  }

  private static void runQuietly(Job job) {
    try {
      job.run();
    } catch (IOException | InterruptedException e) {
      LoggerFactory.getLogger(Relay.class).trace("A relayed connection ended.", e);
    }
  }

  /** One relayed connection. */
  private final class Link {
    private final Socket client;
    private final Socket server;
    private final BlockingQueue<Piece> replies = new ArrayBlockingQueue<>(MAX_PIECES);
    private final AtomicBoolean isAnswered = new AtomicBoolean(true);
    private volatile boolean losesReply;

    Link(Socket client, Socket server) {
      this.client = client;
      this.server = server;
    }

    void forwardRequests() throws IOException {
      byte[] buffer = new byte[PIECE_BYTES];
      try {
        server.setTcpNoDelay(true);
        InputStream in = client.getInputStream();
        for (int count = in.read(buffer); count > 0; count = in.read(buffer)) {
          if (isAnswered.getAndSet(false)) {
            roundTrips.incrementAndGet();
          }
          Fate fate = fateOf(buffer, count);
          if (fate == Fate.IS_LOST) {
            return;
          }
          if (fate == Fate.LOSES_REPLY) {
            losesReply = true;
          }
          if (fate != Fate.FALLS_SILENT && !silent.contains(client)) {
            server
                .getOutputStream()
                .write(buffer, 0, fate == Fate.LOSES_ITS_END ? count - SYNC_BYTES : count);
          }
          if (fate == Fate.FALLS_SILENT || fate == Fate.LOSES_ITS_END) {
            silent.addAll(List.of(client, server));
          }
        }
      } finally {
        end(client, server);
      }
    }

    void collectReplies() throws IOException, InterruptedException {
      byte[] buffer = new byte[PIECE_BYTES];
      try {
        InputStream in = server.getInputStream();
        for (int count = in.read(buffer); count > 0 && !losesReply; count = in.read(buffer)) {
          if (!silent.contains(server)) {
            long due = System.nanoTime() + delay.toNanos();
            replies.put(new Piece(Bytes.wrap(Arrays.copyOf(buffer, count)), due));
          }
        }
      } finally {
        replies.put(new Piece(Bytes.EMPTY, 0));
      }
    }

    void deliverReplies() throws IOException, InterruptedException {
      try {
        client.setTcpNoDelay(true);
        for (Piece piece = replies.take(); !piece.bytes().isEmpty(); piece = replies.take()) {
          // Thread.sleep would round up to a whole millisecond.
          while (piece.due() - System.nanoTime() > 0) {
            LockSupport.parkNanos(piece.due() - System.nanoTime());
          }
          isAnswered.set(true);
          piece.bytes().writeTo(client.getOutputStream());
        }
      } finally {
        end(server, client);
      }
    }

    private void end(Socket from, Socket to) {
      // Not even the end of a silent connection gets through.
      if (!silent.contains(to)) {
        forget(to);
      }
      forget(from);
    }
  }
}
