package pgnfs.bench.rig;

import static com.google.common.base.Verify.verify;

import java.io.DataInputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import pgnfs.base.Bytes;
import pgnfs.xdr.XdrReader;
import pgnfs.xdr.XdrWriter;

/** Makes one RPC at a time on one connection, as root (RFC 5531). */
final class RpcClient implements AutoCloseable {
  private static final int LAST_FRAGMENT = 1 << 31;
  private static final int AUTH_SYS = 1;

  /** A stamp, an empty host name, a uid, a gid and no groups. */
  private static final Bytes ROOT = Bytes.wrap(new byte[20]);

  /** What follows the xid: a reply, accepted, with an empty verifier, and successful. */
  private static final Bytes SUCCESS =
      new XdrWriter().writeInt(1).writeFixed(Bytes.wrap(new byte[16])).toBytes();

  /** Only ends a run that hangs. */
  private static final int TIMEOUT_MILLIS = 120_000;

  /** Shared, so that no call looks to the server like another connection's, sent again. */
  private static final AtomicInteger XIDS = new AtomicInteger();

  private final Socket socket;
  private final DataInputStream in;
  private final OutputStream out;

  RpcClient(InetSocketAddress server) throws IOException {
    socket = new Socket(server.getAddress(), server.getPort());
    socket.setTcpNoDelay(true);
    socket.setSoTimeout(TIMEOUT_MILLIS);
    in = new DataInputStream(socket.getInputStream());
    out = socket.getOutputStream();
  }

  XdrReader call(int program, int version, int procedure, Consumer<XdrWriter> arguments)
      throws IOException {
    int xid = XIDS.incrementAndGet();
    var call = new XdrWriter();
    int mark = call.reserveInt();
    call.writeInt(xid)
        .writeInt(0)
        .writeInt(2)
        .writeInt(program)
        .writeInt(version)
        .writeInt(procedure);
    arguments.accept(call.writeInt(AUTH_SYS).writeOpaque(ROOT).writeLong(0));
    call.patch(mark, LAST_FRAGMENT | (call.position() - Integer.BYTES));
    call.toBytes().writeTo(out);

    byte[] message = new byte[in.readInt() & ~LAST_FRAGMENT];
    in.readFully(message);
    var reply = new XdrReader(Bytes.wrap(message));
    verify(
        reply.readInt() == xid && reply.readFixed(SUCCESS.length()).equals(SUCCESS),
        "a call was refused");
    return reply;
  }

  @Override
  public void close() throws IOException {
    socket.close();
  }
}
