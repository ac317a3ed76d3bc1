package pgnfs.wire;

import static org.assertj.core.api.Assertions.assertThat;
import static pgnfs.wire.Op.xdr;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import pgnfs.base.Bytes;
import pgnfs.fs.Caller;
import pgnfs.xdr.XdrReader;
import pgnfs.xdr.XdrWriter;

/** Sends COMPOUNDs just as they are given, and takes callbacks. */
public final class Nfs4Connection implements AutoCloseable {
  private static final String TAG = "test";
  private static final AtomicInteger XIDS = new AtomicInteger(1 << 28);

  /**
   * A CB_COMPOUND: its CB_SEQUENCE, and the encoded operation that follows.
   *
   * @param causes the encoded lists of referring calls
   */
  public record Callback(
      int xid, Bytes session, int sequence, List<Bytes> causes, Bytes operation) {}

  private final RpcClient rpc;
  private final int minorVersion;
  private final Deque<Bytes> callbacks = new ArrayDeque<>();

  public Nfs4Connection(InetSocketAddress server, int minorVersion) {
    try {
      rpc = new RpcClient(server);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    this.minorVersion = minorVersion;
  }

  public Nfs4Connection(RpcClient rpc, int minorVersion) {
    this.rpc = rpc;
    this.minorVersion = minorVersion;
  }

  public Nfs4Connection as(Caller user) {
    rpc.as(user);
    return this;
  }

  public Nfs4Reply send(Op<?>... ops) {
    return sendAs(XIDS.incrementAndGet(), ops);
  }

  public Nfs4Reply sendAs(int xid, Op<?>... ops) {
    var request = new XdrWriter().writeString(TAG).writeInt(minorVersion).writeInt(ops.length);
    Stream.of(ops).forEach(op -> request.writeInt(op.code()).writeFixed(op.arguments()));
    var in = new XdrReader(exchange(xid, request.toBytes()));
    assertThat(in.readInt()).as("the RPC status").isZero();
    return Nfs4Reply.read(in, TAG, List.of(ops));
  }

  /** Sends one operation, which must succeed. */
  public <T> T call(Op<T> op) {
    return send(op).get(op);
  }

  /** Sends any bytes as a COMPOUND's arguments, and returns the reply from its accept_stat on. */
  public Bytes exchange(int xid, Bytes arguments) {
    transmit(rpc.message(xid, 100_003, 4, 1, out -> out.writeFixed(arguments)));
    Bytes message = receive();
    while (message.slice(4, 4).equals(xdr(0))) {
      callbacks.add(message);
      message = receive();
    }
    var in = new XdrReader(message);
    assertThat(in.readFixed(20)).isEqualTo(xdr(xid, 1, 0, 0, 0));
    return in.rest();
  }

  /** Waits for the server's next call. */
  public Callback awaitCallback() {
    var in = new XdrReader(callbacks.isEmpty() ? receive() : callbacks.remove());
    int xid = in.readInt();
    Bytes header = xdr(0, 2, ClientOps.CALLBACK_PROGRAM, 1, 1, 0L, 0L, "", minorVersion, 0, 2, 11);
    assertThat(in.readFixed(header.length())).isEqualTo(header);
    Bytes session = in.readFixed(16);
    int sequence = in.readInt();
    assertThat(in.readFixed(12)).isEqualTo(xdr(0, 0, false));
    List<Bytes> causes = in.readList(1, list -> list.readFixed(28));
    return new Callback(xid, session, sequence, causes, in.rest());
  }

  /** Tells whether a call came before the last reply, and has not been taken. */
  public boolean hasCallback() {
    return !callbacks.isEmpty();
  }

  public void answer(Callback call) {
    answer(call, 0, Bytes.EMPTY);
  }

  public void answer(Callback call, int status, Bytes results) {
    Bytes sequence = xdr(11, 0, call.session(), call.sequence(), 0, 0, 0);
    Bytes operation = xdr(call.operation().slice(0, 4), status, results);
    transmit(xdr(call.xid(), 1, 0, 0L, 0, status, "", 2, sequence, operation));
  }

  @Override
  public void close() {
    try {
      rpc.close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private void transmit(Bytes message) {
    try {
      rpc.send(message);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private Bytes receive() {
    try {
      return rpc.receive();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
