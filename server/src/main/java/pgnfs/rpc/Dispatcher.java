package pgnfs.rpc;

import java.net.ProtocolException;
import java.util.IntSummaryStatistics;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import pgnfs.base.Bytes;
import pgnfs.fs.Unavailable;
import pgnfs.fs.WouldBlock;
import pgnfs.xdr.XdrReader;

/** Finds the program that a call is for, and runs its task on the right thread. */
final class Dispatcher {
  private static final Logger LOG = LoggerFactory.getLogger(Dispatcher.class);
  static final int CALL = 0;
  static final int RPC_VERSION = 2;

  private final List<RpcProgram> programs;
  private final Authentication authentication;
  private final Workers workers;
  private final DuplicateRequestCache duplicates;
  private final CallObserver observer;

  Dispatcher(
      List<RpcProgram> programs,
      Authentication authentication,
      Workers workers,
      DuplicateRequestCache duplicates,
      CallObserver observer) {
    this.programs = List.copyOf(programs);
    this.authentication = authentication;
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
   * @throws ProtocolException if the connection must be closed in place of a reply
   */
  @Nullable Exchange decode(ClientConnection connection, RecordAssembler.Received record)
      throws ProtocolException {
    var in = new XdrReader(record.bytes());
    boolean hasHeader = in.remaining() >= 2 * Integer.BYTES;
    int xid = hasHeader ? in.readInt() : 0;
    int type = hasHeader ? in.readInt() : -1;
    Exchange exchange = null;
    try {
      switch (type) {
        case CALL -> exchange = decodeCall(connection, record, xid, in);
        case Exchange.REPLY -> connection.receiveReply(record.bytes());
        default -> throw new ProtocolException("a record is neither a call nor a reply");
      }
      return exchange;
    } finally {
      if (exchange == null) {
        connection.calls().release(record.claim());
      }
    }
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

  private @Nullable Exchange decodeCall(
      ClientConnection connection, RecordAssembler.Received record, int xid, XdrReader in)
      throws ProtocolException {
    RpcCall call = null;
    ReplyProtection seal = ReplyProtection.NONE;
    Task task;
    DuplicateRequestCache.Key key = null;
    try {
      CallHeader header = CallHeader.read(record.bytes(), xid, in);
      Authenticated checked = authentication.check(header, in, connection);
      if (checked == null) {
        return null;
      }
      call = header.toCall(connection, checked.credential());
      seal = checked.seal();
      Bytes arguments = checked.arguments().rest();
      RpcProgram program = program(programs, call);
      connection.traffic().noteCall(call, program);
      task = checked.task() != null ? checked.task() : program.decode(call, checked.arguments());
      key = task.mode() == Task.Mode.ONCE ? DuplicateRequestCache.Key.of(call, arguments) : null;
    } catch (RuntimeException e) {
      task = Task.failing(e);
      seal = seal.equals(ReplyProtection.STARTTLS) ? ReplyProtection.NONE : seal;
    }
    if (call != null && (call.procedure() != 0 || task.mode() != Task.Mode.QUICK)) {
      connection.ruleOutTls();
    }
    return new Exchange(connection, record.claim(), xid, call, task, seal, key, observer);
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
