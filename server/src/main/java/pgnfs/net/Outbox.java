package pgnfs.net;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Sends one connection's records in order, from any thread and without waiting.
 *
 * <p>The caller itself writes what the socket takes at once, which saves a worker's reply the way
 * through the I/O thread. The rest, and everything under TLS, goes to Netty's queue on that thread.
 */
@SuppressWarnings("FutureReturnValueIgnored") // Traffic closes the socket if a write fails.
final class Outbox {
  /**
   * An I/O thread writes a READ of 1 MiB and its header at once, so that its client is woken once.
   */
  private static final ThreadLocal<ByteBuffer> IO_THREAD_BUFFER =
      ThreadLocal.withInitial(() -> ByteBuffer.allocateDirect((1 << 20) + (16 << 10)));

  /** Workers are many, so theirs is small. */
  private static final ThreadLocal<ByteBuffer> WORKER_BUFFER =
      ThreadLocal.withInitial(() -> ByteBuffer.allocateDirect(128 << 10));

  private final Channel channel;
  private final SocketChannel socket;
  private final Traffic traffic;
  private final Executor ioThread;

  /** The records that Netty has, or is about to get. Only the monitor's holder raises it. */
  private final AtomicInteger queued = new AtomicInteger();

  /** Those of them that it is about to get. The last one flushes them all. */
  private final AtomicInteger unflushed = new AtomicInteger();

  Outbox(Channel channel, SocketChannel socket, Traffic traffic, Executor ioThread) {
    this.channel = channel;
    this.socket = socket;
    this.traffic = traffic;
    this.ioThread = ioThread;
  }

  /** Returns the number of records of which the client has yet to take a part. */
  int queued() {
    return queued.get();
  }

  /** Returns true if the kernel has the whole record. If not, {@code done} runs once it has. */
  synchronized boolean writeOrQueue(List<ByteBuffer> parts, boolean isPlain, Runnable done)
      throws IOException {
    ByteBuf record = Unpooled.wrappedBuffer(parts.toArray(new ByteBuffer[0]));
    if (isPlain && queued.get() == 0 && writeDirectly(record)) {
      traffic.noteRecord();
      return true;
    }
    queued.incrementAndGet();
    unflushed.incrementAndGet();
    ioThread.execute(() -> handOver(record, done));
    return false;
  }

  /** Returns false if the socket is full before the record ends. */
  private boolean writeDirectly(ByteBuf record) throws IOException {
    ByteBuffer buffer =
        (channel.eventLoop().inEventLoop() ? IO_THREAD_BUFFER : WORKER_BUFFER).get();
    do {
      buffer.clear().limit(Math.min(buffer.capacity(), record.readableBytes()));
      record.getBytes(record.readerIndex(), buffer);
      int sent = socket.write(buffer.flip());
      record.skipBytes(sent);
      traffic.noteSent(sent);
    } while (record.isReadable() && !buffer.hasRemaining());
    return !record.isReadable();
  }

  /** Writes a record in pieces, so that a slow client is seen to make progress. */
  private void handOver(ByteBuf record, Runnable done) {
    while (record.readableBytes() > Traffic.PROGRESS_BYTES) {
      channel.write(record.readRetainedSlice(Traffic.PROGRESS_BYTES));
    }
    channel
        .write(record)
        .addListener(
            write -> {
              traffic.noteRecord();
              queued.decrementAndGet();
              done.run();
            });
    if (unflushed.decrementAndGet() == 0) {
      channel.flush();
    }
  }
}
