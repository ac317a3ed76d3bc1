package pgnfs.rpc;

import com.google.common.util.concurrent.Uninterruptibles;
import java.io.IOException;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import pgnfs.access.identity.Origin;
import pgnfs.base.Bytes;
import pgnfs.base.Daemons;
import pgnfs.xdr.XdrException;
import pgnfs.xdr.XdrReader;
import pgnfs.xdr.XdrWriter;

/**
 * Serves programs over UDP, on one thread, so their tasks must never wait. A sender's address can
 * be forged, so no reply is longer than its call: a longer one is not sent.
 */
public final class DatagramServer implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(DatagramServer.class);

  /** Holds the largest header and a name of 1 KiB. */
  private static final int MAX_CALL_BYTES = 2 << 10;

  private final DatagramSocket socket;
  private final List<RpcProgram> programs;
  private final Thread thread;

  /**
   * Starts to serve.
   *
   * @throws java.net.BindException if the port is taken
   */
  public DatagramServer(InetSocketAddress address, List<RpcProgram> programs) throws IOException {
    this.socket = new DatagramSocket(address);
    this.programs = List.copyOf(programs);
    thread = Daemons.start("rpc-udp", this::serve);
  }

  @Override
  public void close() {
    socket.close();
    Uninterruptibles.joinUninterruptibly(thread); // The port is in use until its reader has left.
  }

  private void serve() {
    while (!socket.isClosed()) {
      var packet = new DatagramPacket(new byte[MAX_CALL_BYTES], MAX_CALL_BYTES);
      try {
        socket.receive(packet);
        var sender =
            new Sender((InetSocketAddress) packet.getSocketAddress(), socket.getLocalAddress());
        Bytes reply = answer(sender, Bytes.wrap(packet.getData()).slice(0, packet.getLength()));
        if (reply.length() <= packet.getLength()) {
          socket.send(new DatagramPacket(reply.toArray(), reply.length(), sender.peer()));
        }
      } catch (IOException | XdrException | IllegalArgumentException e) {
        LOG.debug("A datagram got no reply.", e);
      }
    }
  }

  private Bytes answer(Sender sender, Bytes message) {
    var in = new XdrReader(message);
    int xid = in.readInt();
    in.readAtMost(Messages.CALL); // To answer a reply could start an endless exchange.
    XdrWriter out = Messages.startReply(new XdrWriter(), xid);
    try {
      CallHeader header = CallHeader.read(message, xid, in);
      RpcCall call =
          new RpcCall(
              sender,
              header,
              header.unsignedCredential(),
              header.signed().length() + in.remaining());
      Task task = RpcProgram.find(programs, call).decode(call, in);
      task.body().run(out, false);
    } catch (RuntimeException e) {
      out.rewind(2 * Integer.BYTES); // The xid and the message type stay.
      RpcError.of(e).write(out);
    }
    return out.toBytes();
  }

  /** To a program, a datagram is a call on a connection that has closed since. */
  private record Sender(InetSocketAddress peer, InetAddress local) implements RpcConnection {
    @Override
    public Origin origin() {
      return Origin.of(peer, Origin.Channel.NONE);
    }

    @Override
    public boolean send(Bytes message) {
      return false;
    }

    @Override
    public void onReply(Consumer<Bytes> receiver) {}

    @Override
    public boolean isOpen() {
      return false;
    }

    @Override
    public void close() {}
  }
}
