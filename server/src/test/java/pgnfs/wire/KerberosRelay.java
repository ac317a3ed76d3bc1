package pgnfs.wire;

import java.io.DataInputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Supplier;
import pgnfs.base.Bytes;
import pgnfs.testing.Eventually;
import pgnfs.xdr.XdrReader;

/**
 * Gives Kerberos to clients that know only AUTH_SYS. It passes each call on with the ticket of the
 * uid that it claims, or unchanged if that has none, over one connection for each of the client's.
 */
public final class KerberosRelay implements AutoCloseable {
  /** A principal without its realm, and the service that it uses. */
  public record Ticket(String principal, int service) {}

  private final Kdc kdc;
  private final Supplier<InetSocketAddress> server;
  private final Map<Integer, Ticket> tickets;
  private final ServerSocket listener = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());

  public KerberosRelay(Kdc kdc, Supplier<InetSocketAddress> server, Map<Integer, Ticket> tickets)
      throws IOException {
    this.kdc = kdc;
    this.server = server;
    this.tickets = tickets;
    Eventually.inThread(this::accept);
  }

  public InetSocketAddress address() {
    return (InetSocketAddress) listener.getLocalSocketAddress();
  }

  @Override
  public void close() throws IOException {
    listener.close();
  }

  private boolean accept() throws IOException {
    while (true) {
      Socket client = listener.accept();
      Eventually.inThread(() -> relay(client));
    }
  }

  private boolean relay(Socket client) throws Exception {
    Map<Ticket, GssSession> sessions = new HashMap<>();
    try (client;
        var rpc = new RpcClient(server.get())) {
      var in = new DataInputStream(client.getInputStream());
      for (int sequence = 1; ; sequence++) {
        Bytes call = Bytes.wrap(in.readNBytes(in.readInt() & ~RpcClient.LAST_FRAGMENT));
        Ticket ticket = tickets.get(uidOf(call));
        if (ticket != null && !sessions.containsKey(ticket)) {
          sessions.put(
              ticket,
              new GssSession(kdc, ticket.principal(), ticket.service(), rpc, Nfs3Client.NFS, 3));
        }
        GssSession session = sessions.get(ticket);
        rpc.send(session == null ? call : session.protect(call, GssSession.DATA, sequence));
        Bytes reply = session == null ? rpc.receive() : session.open(rpc.receive(), sequence);
        client.getOutputStream().write(RpcClient.record(reply).toArray());
      }
    }
  }

  private static int uidOf(Bytes call) {
    var in = new XdrReader(call);
    in.readFixed(36); // Up to the stamp of AUTH_SYS.
    in.readOpaque(); // The machine.
    return in.readInt();
  }
}
