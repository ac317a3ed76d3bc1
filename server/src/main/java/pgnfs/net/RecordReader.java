package pgnfs.net;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.DefaultMaxMessagesRecvByteBufAllocator;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.handler.codec.DecoderException;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The receiving side of a connection: assembles records and hands them to its {@link Receiver}.
 * When either lacks memory, it stops reading the socket, and TCP then stops the client. Only the
 * connection's I/O thread uses it.
 */
final class RecordReader extends SimpleChannelInboundHandler<ByteBuf> {
  private static final Logger LOG = LoggerFactory.getLogger(RecordReader.class);
  private static final int MAX_READ_BYTES = 256 << 10;

  /** TLS keeps the last read until it has the rest of a record, and no claim covers that. */
  private static final int MAX_TLS_READ_BYTES = 16 << 10;

  /** After so many reads, the I/O thread's other connections have their turn. */
  private static final int READS_PER_TURN = 4;

  /** One for each I/O thread. Plain input is used up or copied before the next read. */
  private static final ThreadLocal<ByteBuf> READ_BUFFER =
      ThreadLocal.withInitial(
          () ->
              Unpooled.unreleasableBuffer(
                  Unpooled.wrappedBuffer(ByteBuffer.allocateDirect(MAX_READ_BYTES))));

  private final Channel channel;
  private final Connection connection;
  private final Receiver receiver;
  private final RecordAssembler records;

  /** What had been read when reading stopped, or null while reading goes on. */
  private @Nullable ByteBuffer backlog;

  RecordReader(Channel channel, Connection connection, Receiver receiver, int maxRecordBytes) {
    this.channel = channel;
    this.connection = connection;
    this.receiver = receiver;
    records = new RecordAssembler(connection.calls(), maxRecordBytes);
    channel.config().setRecvByteBufAllocator(new ReadSize());
    connection.resume = this::resume;
  }

  @Override
  protected void channelRead0(ChannelHandlerContext context, ByteBuf message) {
    ByteBuffer input = message.nioBuffer();
    if (backlog == null) {
      take(input);
    } else {
      // TLS delivers one read as several messages, and reading stopped at an earlier one.
      int length = backlog.remaining() + input.remaining();
      backlog = ByteBuffer.allocate(length).put(backlog).put(input).flip();
    }
  }

  @Override
  public void channelReadComplete(ChannelHandlerContext context) {
    noteWhetherHalfway();
  }

  @Override
  public void channelInactive(ChannelHandlerContext context) {
    connection.calls().leaveLine();
    connection.replies().leaveLine();
    records.discard();
    receiver.discard();
    backlog = null;
    connection.notifyClosed();
  }

  @Override
  public void exceptionCaught(ChannelHandlerContext context, Throwable failure) {
    boolean isWrapped = failure instanceof DecoderException;
    fail(isWrapped ? Objects.requireNonNullElse(failure.getCause(), failure) : failure);
  }

  private void resume() {
    if (backlog != null) {
      take(backlog);
      noteWhetherHalfway();
    }
  }

  /** Keeps no reference to the input, whose buffer is used again. */
  private void take(ByteBuffer input) {
    try {
      backlog = drain(input) ? null : ByteBuffer.allocate(input.remaining()).put(input).flip();
      channel.config().setAutoRead(backlog == null);
    } catch (ProtocolException | RuntimeException | Error e) {
      fail(e);
    }
  }

  /** Hands over the records in the input, and returns false if the rest must wait. */
  private boolean drain(ByteBuffer input) throws ProtocolException {
    while (connection.isOpen()) {
      boolean wasPlain = connection.tls() == null;
      boolean takesMore = receiver.proceed();
      if (wasPlain && connection.tls() != null && input.hasRemaining()) {
        // Whoever is on the way could have added these bytes, to pass as the client's under TLS.
        throw new ProtocolException("bytes follow the request for TLS");
      }
      if (!takesMore) {
        return false;
      }
      RecordAssembler.Received record = records.next(input);
      if (record == null) {
        return !records.lacksMemory();
      }
      connection.traffic().noteRecord();
      receiver.receive(record.bytes(), record.claim());
    }
    return true;
  }

  private void noteWhetherHalfway() {
    TlsSession tls = connection.tls();
    connection.awaitsInput =
        records.isHalfway() || (backlog == null && tls != null && tls.isHalfway());
  }

  private void fail(Throwable cause) {
    if (cause instanceof IOException) {
      LOG.debug("Closing the connection from {}: {}.", connection.peer(), cause.getMessage());
    } else {
      LOG.error("The connection from {} failed unexpectedly.", connection.peer(), cause);
    }
    connection.close();
  }

  /** Sizes each read, so that little is read beyond the record that has its memory. */
  private final class ReadSize extends DefaultMaxMessagesRecvByteBufAllocator {
    ReadSize() {
      super(READS_PER_TURN);
    }

    @Override
    public MaxMessageHandle newHandle() {
      return new MaxMessageHandle() {
        @Override
        public int guess() {
          return Math.min(
              records.expected() + Limits.ALLOWANCE_BYTES,
              connection.tls() == null ? MAX_READ_BYTES : MAX_TLS_READ_BYTES);
        }

        @Override
        public ByteBuf allocate(ByteBufAllocator pool) {
          return connection.tls() == null
              ? READ_BUFFER.get().slice(0, guess()).clear()
              : super.allocate(pool);
        }
      };
    }
  }
}
