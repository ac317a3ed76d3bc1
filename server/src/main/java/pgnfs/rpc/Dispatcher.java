package pgnfs.rpc;

import java.net.ProtocolException;
import java.util.IntSummaryStatistics;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import pgnfs.fs.Bytes;
import pgnfs.fs.Unavailable;
import pgnfs.fs.WouldBlock;
import pgnfs.xdr.XdrReader;

/** Finds the program that a call is for, and runs its task on the right thread. */
final class Dispatcher {
  private static final Logger LOG = LoggerFactory.getLogger(Dispatcher.class);
  static final int CALL = 0;
  static final int RPC_VERSION = 2;

  private final List<RpcProgram> programs;
  private final Workers workers;
  private final DuplicateRequestCache duplicates;
  private final CallObserver observer;

  Dispatcher(
      List<RpcProgram> programs,
      Workers workers,
      DuplicateRequestCache duplicates,
      CallObserver observer) {
    this.programs = List.copyOf(programs);
    this.workers = workers;
    this.duplicates = duplicates;
    this.observer = observer;
  }

  CallObserver observer() {
    return observer;
  }

  /**
   * Takes over a record and its claim. Returns null if the record needs no reply.
   *
   * @throws ProtocolException if it is no RPC message, so that there is nobody to send an error to
   */
  @Nullable Exchange decode(ClientConnection connection, RecordAssembler.Received record)
      throws ProtocolException {
    var in = new XdrReader(record.bytes());
    boolean hasHeader = in.remaining() >= 2 * Integer.BYTES;
    int xid = hasHeader ? in.readInt() : 0;
    int type = hasHeader ? in.readInt() : -1;
    if (type == CALL) {
      return decodeCall(connection, record.claim(), xid, in);
    }
    connection.calls().release(record.claim());
    if (type != Exchange.REPLY) {
      throw new ProtocolException("a record is neither a call nor a reply");
    }
    connection.receiveReply(record.bytes());
    return null;
  }

  /** Starts a call that has memory for its reply. Runs on an I/O thread. */
  void start(Exchange exchange) {
    DuplicateRequestCache.Key key = exchange.key();
    if (exchange.isQuick()) {
      run(exchange, false);
    } else if (key == null || duplicates.begin(key, exchange)) {
      runOnWorker(exchange);
    }
  }

  private Exchange decodeCall(ClientConnection connection, int claim, int xid, XdrReader in) {
    RpcCall call = null;
    try {
      call = readHeader(connection, xid, in);
      Bytes arguments = in.rest();
      RpcProgram program = program(programs, call);
      connection.traffic().noteCall(call, program);
      Task task = program.decode(call, in);
      DuplicateRequestCache.Key key =
          task.mode() == Task.Mode.ONCE ? DuplicateRequestCache.Key.of(call, arguments) : null;
      return new Exchange(connection, claim, xid, call, task, key, observer);
    } catch (RuntimeException e) {
      // An error waits for memory like any other reply.
      Task.Body refusal =
          (out, mayBlock) -> {
            throw e;
          };
      return new Exchange(
          connection, claim, xid, call, new Task(Task.Mode.QUICK, 0, refusal), null, observer);
    }
  }

  /** Reads what follows the message type in a call. */
  static RpcCall readHeader(RpcConnection connection, int xid, XdrReader in) {
    if (in.readInt() != RPC_VERSION) {
      throw RpcError.rpcMismatch(RPC_VERSION);
    }
    return new RpcCall(
        connection, xid, in.readInt(), in.readInt(), in.readInt(), Authentication.read(in));
  }

  static RpcProgram program(List<RpcProgram> programs, RpcCall call) {
    for (RpcProgram program : programs) {
      if (program.number() == call.program() && program.version() == call.version()) {
        return program;
      }
    }
    IntSummaryStatistics versions =
        programs.stream()
            .filter(program -> program.number() == call.program())
            .mapToInt(RpcProgram::version)
            .summaryStatistics();
    throw versions.getCount() == 0
        ? RpcError.programUnavailable()
        : RpcError.programMismatch(versions.getMin(), versions.getMax());
  }

  private void runOnWorker(Exchange exchange) {
    workers.execute(exchange.client(), () -> run(exchange, true));
  }

  private void run(Exchange exchange, boolean mayBlock) {
    try {
      exchange.run(mayBlock);
    } catch (WouldBlock e) {
      runOnWorker(exchange);
      return;
    } catch (Unavailable e) {
      finish(exchange, false);
      return;
    } catch (Error e) {
      // Left open, the call would hold its memory and its retransmissions for ever.
      LOG.error("A call failed unexpectedly.", e);
      finish(exchange, false);
      return;
    }
    finish(exchange, true);
  }

  private void finish(Exchange exchange, boolean hasReply) {
    DuplicateRequestCache.Key key = exchange.key();
    if (key != null) {
      duplicates.finish(key, hasReply ? exchange.reply() : null);
    }
    if (hasReply) {
      exchange.send();
    } else {
      exchange.drop();
    }
  }
}
