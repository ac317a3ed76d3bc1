package pgnfs.rpc;

import java.net.ProtocolException;
import java.util.List;
import org.jspecify.annotations.Nullable;
import pgnfs.access.identity.Credential;
import pgnfs.base.Bytes;
import pgnfs.net.Connection;
import pgnfs.net.Receiver;
import pgnfs.rpc.Authenticator.Authenticated;
import pgnfs.xdr.XdrReader;
import pgnfs.xdr.XdrWriter;

/**
 * Decodes the records of one connection, and starts each call once there is memory for its reply.
 *
 * <p>A call claims from the budget for calls first and from that for replies second, never the
 * other way round, so connections cannot deadlock over memory.
 */
final class Intake implements Receiver {
  private static final int AUTH_TLS = 7;

  /** What the connections of one server share. */
  record Shared(
      List<RpcProgram> programs,
      @Nullable Authenticator gss,
      Dispatcher dispatcher,
      CallObserver observer) {}

  private final ClientConnection connection;
  private final Connection transport;
  private final Shared shared;

  /** A call that is decoded but has not started. */
  private @Nullable Exchange next;

  /**
   * A plain call keeps its connection plain. Anybody on the way could have made that call, so its
   * reply must not reach the client under TLS.
   */
  private boolean isTlsRuledOut;

  Intake(ClientConnection connection, Connection transport, Shared shared) {
    this.connection = connection;
    this.transport = transport;
    this.shared = shared;
  }

  @Override
  public void receive(Bytes record, int claim) throws ProtocolException {
    var in = new XdrReader(record);
    boolean hasHeader = in.remaining() >= 2 * Integer.BYTES;
    int xid = hasHeader ? in.readInt() : 0;
    int type = hasHeader ? in.readInt() : -1;
    try {
      switch (type) {
        case Messages.CALL -> next = decodeCall(record, claim, xid, in);
        case Messages.REPLY -> connection.receiveReply(record);
        default -> throw new ProtocolException("a record is neither a call nor a reply");
      }
    } finally {
      if (next == null) {
        transport.calls().release(claim);
      }
    }
  }

  @Override
  public boolean proceed() {
    Exchange exchange = next;
    if (exchange != null) {
      if (!exchange.claimReply()) {
        return false;
      }
      next = null;
      shared.dispatcher().start(exchange);
      if (exchange.protection().equals(ReplyProtection.STARTTLS)) {
        transport.startTls();
      }
    }
    return connection.establishOrigin();
  }

  @Override
  public void discard() {
    if (next != null) {
      next.discard();
      next = null;
    }
  }

  /** Returns null if the call must be dropped. One that is refused gets a task that says so. */
  private @Nullable Exchange decodeCall(Bytes record, int claim, int xid, XdrReader in)
      throws ProtocolException {
    RpcCall call = null;
    ReplyProtection protection = ReplyProtection.NONE;
    Task task;
    RequestKey key = null;
    try {
      CallHeader header = CallHeader.read(record, xid, in);
      Authenticated checked = authenticate(header, in);
      if (checked == null) {
        return null;
      }
      call = new RpcCall(connection, header, checked.credential(), record.length());
      protection = checked.protection();
      Bytes arguments = checked.arguments().rest();
      RpcProgram program = RpcProgram.find(shared.programs(), call);
      connection.noteCall(call, program);
      task = checked.task() != null ? checked.task() : program.decode(call, checked.arguments());
      key = task.mode() == Task.Mode.ONCE ? RequestKey.of(call, arguments) : null;
    } catch (RuntimeException e) {
      task = Task.failing(e);
      protection = protection.equals(ReplyProtection.STARTTLS) ? ReplyProtection.NONE : protection;
    }
    isTlsRuledOut |= call != null && (call.procedure() != 0 || task.mode() != Task.Mode.QUICK);
    CallObserver observer = shared.observer();
    long arrival = observer.now();
    connection.noteArrival(arrival);
    XdrWriter out = Messages.startReply(Messages.newRecord(), xid);
    return new Exchange(transport, claim, call, task, protection, key, observer, arrival, out);
  }

  private @Nullable Authenticated authenticate(CallHeader header, XdrReader body)
      throws ProtocolException {
    if (header.flavor() == Credential.RPCSEC_GSS && shared.gss() != null) {
      return shared.gss().check(header, body, transport.peer().getAddress());
    }
    boolean asksForTls = header.flavor() == AUTH_TLS && header.procedure() == 0;
    if (asksForTls && !isTlsRuledOut && transport.canStartTls()) {
      header.requireNoVerifier();
      return new Authenticated(new Credential.None(), body, ReplyProtection.STARTTLS, Task.NOTHING);
    }
    return new Authenticated(header.unsignedCredential(), body, ReplyProtection.NONE, null);
  }
}
