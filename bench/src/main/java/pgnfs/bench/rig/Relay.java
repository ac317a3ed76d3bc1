package pgnfs.bench.rig;

import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import org.slf4j.LoggerFactory;
import pgnfs.base.Bytes;
import pgnfs.base.Daemons;

/**
 * Stands for the distance to a port of this machine, and counts round trips. Each reply is held
 * back from the time that it came, so replies in flight wait side by side, as on a wire. Unlike on
 * a wire, TCP's own acknowledgements are not delayed.
 */
public final class Relay implements AutoCloseable {
  private static final int PIECE_BYTES = 64 << 10;

  /** Pieces in flight on one connection. At 14 ms they allow gigabytes a second. */
  private static final int MAX_PIECES = 1024;

  /** An empty one is the last. */
  private record Piece(Bytes bytes, long due) {}

  @FunctionalInterface
  private interface Job {
    void run() throws IOException, InterruptedException;
  }

  private final ServerSocket listener;
  private final int target;
  private final ExecutorService threads = Executors.newCachedThreadPool(Daemons.named("relay-%d"));
  private final Set<Socket> sockets = ConcurrentHashMap.newKeySet();
  private final AtomicLong roundTrips = new AtomicLong();
  private volatile Duration delay;

  Relay(int target, Duration delay) throws IOException {
    this.target = target;
    this.delay = delay;
    listener = new ServerSocket(0, 0, InetAddress.getLoopbackAddress());
    start(this::accept);
  }

  /** Sets what is added to each round trip. */
  public void delay(Duration value) {
    delay = value;
  }

  /** Counts the times that a client has sent something after a reply, or as its first. */
  public long roundTrips() {
    return roundTrips.get();
  }

  int port() {
    return listener.getLocalPort();
  }

  @Override
  public void close() throws IOException {
    listener.close();
    threads.shutdownNow();
    for (Socket socket : sockets) {
      socket.close();
    }
  }

  private void accept() throws IOException {
    while (!listener.isClosed()) {
      Socket client = listener.accept();
      start(() -> serve(client));
    }
  }

  private void serve(Socket client) throws IOException, InterruptedException {
    try (client;
        var server = new Socket(InetAddress.getLoopbackAddress(), target)) {
      List<Socket> ends = List.of(client, server);
      sockets.addAll(ends);
      try {
        for (Socket end : ends) {
          end.setTcpNoDelay(true);
        }
        var isAnswered = new AtomicBoolean(true);
        BlockingQueue<Piece> replies = new ArrayBlockingQueue<>(MAX_PIECES);
        start(() -> forward(client, server, isAnswered));
        start(() -> collect(server, replies));
        deliver(replies, client, isAnswered);
      } finally {
        ends.forEach(sockets::remove);
      }
    }
  }

  private void forward(Socket client, Socket server, AtomicBoolean isAnswered) throws IOException {
    byte[] buffer = new byte[PIECE_BYTES];
    try {
      InputStream in = client.getInputStream();
      for (int count = in.read(buffer); count > 0; count = in.read(buffer)) {
        if (isAnswered.getAndSet(false)) {
          roundTrips.incrementAndGet();
        }
        server.getOutputStream().write(buffer, 0, count);
      }
    } finally {
      server.shutdownOutput();
    }
  }

  private void collect(Socket server, BlockingQueue<Piece> replies)
      throws IOException, InterruptedException {
    byte[] buffer = new byte[PIECE_BYTES];
    try {
      InputStream in = server.getInputStream();
      for (int count = in.read(buffer); count > 0; count = in.read(buffer)) {
        replies.put(
            new Piece(
                Bytes.wrap(Arrays.copyOf(buffer, count)), System.nanoTime() + delay.toNanos()));
      }
    } finally {
      replies.put(new Piece(Bytes.EMPTY, 0));
    }
  }

  private static void deliver(BlockingQueue<Piece> replies, Socket client, AtomicBoolean isAnswered)
      throws IOException, InterruptedException {
    for (Piece piece = replies.take(); !piece.bytes().isEmpty(); piece = replies.take()) {
      // Thread.sleep would round up to a whole millisecond.
      while (piece.due() - System.nanoTime() > 0) {
        LockSupport.parkNanos(piece.due() - System.nanoTime());
      }
      isAnswered.set(true);
      piece.bytes().writeTo(client.getOutputStream());
    }
  }

  private void start(Job job) {
    threads.execute(
        () -> {
          try {
            job.run();
          } catch (IOException | InterruptedException e) {
            LoggerFactory.getLogger(Relay.class).trace("A relayed connection has ended.", e);
          }
        });
  }
}
