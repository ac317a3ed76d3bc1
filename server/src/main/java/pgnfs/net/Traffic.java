package pgnfs.net;

import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelDuplexHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelPromise;
import java.util.concurrent.atomic.AtomicLong;

/** Counts the bytes of one socket, as they are on the wire. Any thread may read the counts. */
public final class Traffic extends ChannelDuplexHandler {
  /** So many bytes count as progress, so that a slow link is not taken for a stalled client. */
  static final int PROGRESS_BYTES = 64 << 10;

  /** Hears of the bytes that pass the sockets. It runs on I/O threads too, so it must not wait. */
  public interface Observer {
    default void received(long bytes) {}

    default void sent(long bytes) {}
  }

  private final AtomicLong received = new AtomicLong();
  private final AtomicLong sent = new AtomicLong();
  private final AtomicLong records = new AtomicLong();
  private final Observer observer;

  Traffic(Observer observer) {
    this.observer = observer;
  }

  public long receivedBytes() {
    return received.get();
  }

  public long sentBytes() {
    return sent.get();
  }

  /** Returns a number that grows whenever a whole record, or many bytes, came in or went out. */
  long progress() {
    return records.get() + (received.get() + sent.get()) / PROGRESS_BYTES;
  }

  void noteRecord() {
    records.incrementAndGet();
  }

  void noteSent(int bytes) {
    sent.addAndGet(bytes);
    observer.sent(bytes);
  }

  @Override
  public void channelRead(ChannelHandlerContext context, Object message) {
    int bytes = ((ByteBuf) message).readableBytes();
    received.addAndGet(bytes);
    observer.received(bytes);
    context.fireChannelRead(message);
  }

  @Override
  @SuppressWarnings("FutureReturnValueIgnored") // Nothing more can be done if a close fails.
  public void write(ChannelHandlerContext context, Object message, ChannelPromise promise) {
    int bytes = ((ByteBuf) message).readableBytes();
    context
        .write(message, promise.unvoid())
        .addListener(
            write -> {
              if (write.isSuccess()) {
                noteSent(bytes);
              } else {
                // Netty would go on after a piece that it had no memory for, and so leave a gap.
                context.close();
              }
            });
  }
}
