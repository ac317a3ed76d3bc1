package pgnfs.rpc;

import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import org.glassfish.grizzly.IOEvent;
import org.glassfish.grizzly.nio.NIOConnection;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The receiving side of a connection: assembles records, has them decoded, and starts each call
 * once there is memory for its reply. Without memory it stops reading the socket, and TCP then
 * stops the client. Only the connection's I/O thread uses it.
 *
 * <p>A call claims from the budget for calls first and from that for replies second, never the
 * other way round, so connections cannot deadlock over memory.
 */
final class Intake {
  private static final Logger LOG = LoggerFactory.getLogger(Intake.class);

  private final NIOConnection socket;
  private final ClientConnection connection;
  private final Dispatcher dispatcher;
  private final RecordAssembler records;

  /** A call that is decoded but has not started. */
  private @Nullable Exchange next;

  /** What had been read when reading stopped, or null while reading goes on. */
  private @Nullable ByteBuffer backlog;

  Intake(NIOConnection socket, ClientConnection connection, Dispatcher dispatcher) {
    this.socket = socket;
    this.connection = connection;
    this.dispatcher = dispatcher;
    this.records = new RecordAssembler(connection.calls());
  }

  ClientConnection connection() {
    return connection;
  }

  /** Returns how much may be read now. Beyond the record that has its memory, that is little. */
  int window() {
    return backlog != null ? 0 : records.expected() + RpcLimits.ALLOWANCE_BYTES;
  }

  /** Takes bytes from the socket, and keeps no reference to their buffer. */
  void receive(ByteBuffer input) {
    try {
      take(connection.decrypt(input));
    } catch (IOException e) {
      close(e);
    }
  }

  void resume() {
    try {
      if (backlog != null) {
        take(backlog);
      }
    } catch (IOException e) {
      close(e);
    }
  }

  /** Releases what has not become a running call. */
  void discard() {
    connection.calls().leaveLine();
    connection.replies().leaveLine();
    records.discard();
    if (next != null) {
      next.discard();
    }
    next = null;
    backlog = null;
  }

  private void take(ByteBuffer input) throws IOException {
    boolean wasStopped = backlog != null;
    boolean stops = !drain(input);
    backlog = stops ? ByteBuffer.allocate(input.remaining()).put(input).flip() : null;
    connection.setAwaitsInput(records.isHalfway() || (!stops && connection.isHalfwayInTls()));
    if (stops && !wasStopped) {
      socket.disableIOEvent(IOEvent.READ);
    } else if (wasStopped && !stops) {
      socket.enableIOEvent(IOEvent.READ);
    }
  }

  private void close(IOException reason) {
    LOG.debug("Closing the connection from {}: {}.", connection.peer(), reason.getMessage());
    connection.close();
  }

  /**
   * Starts the calls in the input, and returns false if some must wait: for memory, or to be told
   * whose they are.
   */
  private boolean drain(ByteBuffer input) throws ProtocolException {
    if (!connection.establishOrigin()) {
      return false;
    }
    while (connection.isOpen()) {
      Exchange exchange = next;
      if (exchange != null) {
        if (!exchange.claimReply()) {
          return false;
        }
        next = null;
        dispatcher.start(exchange);
        if (exchange.startsTls()) {
          // Whoever is on the way could have added these bytes, to pass as the client's under TLS.
          if (input.hasRemaining()) {
            throw new ProtocolException("bytes follow the request for TLS");
          }
          connection.startTls();
        }
      }
      RecordAssembler.Received record = records.next(input);
      if (record == null) {
        return !records.lacksMemory();
      }
      connection.noteRecordReceived();
      next = dispatcher.decode(connection, record);
    }
    return true;
  }
}
