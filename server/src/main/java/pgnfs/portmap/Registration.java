package pgnfs.portmap;

import com.google.common.net.InetAddresses;
import java.io.IOException;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.UnixDomainSocketAddress;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import pgnfs.rpc.RpcClient;
import pgnfs.xdr.XdrReader;

/**
 * This server's entries in the machine's rpcbind. They are made all or not at all, because a client
 * that found our NFS and another server's lock manager would get locks that exclude nobody.
 */
public final class Registration implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Registration.class);

  private final RpcClient rpcbind;
  private final List<Mapping> made = new ArrayList<>();

  /**
   * Registers endpoints whose ports are already bound, in place of any that dead servers left.
   *
   * @param socket rpcbind's Unix socket, by which it knows who may remove an entry
   * @throws IOException whose message is a clause that says why nothing was registered
   */
  public Registration(Path socket, InetAddress bound, List<Endpoint> endpoints) throws IOException {
    List<InetAddress> hosts =
        bound.isAnyLocalAddress()
            ? List.of(InetAddresses.forString("0.0.0.0"), InetAddresses.forString("::"))
            : List.of(bound);
    List<Mapping> wanted =
        endpoints.stream().flatMap(each -> hosts.stream().map(each::at)).toList();
    rpcbind = new RpcClient(UnixDomainSocketAddress.of(socket), null, PortmapProgram.NUMBER, 3);
    try {
      replaceLeftovers(wanted);
    } catch (IOException e) {
      close();
      throw e;
    }
  }

  /** Removes those of the entries that no other server has replaced. */
  @Override
  public void close() {
    if (made.isEmpty()) {
      return;
    }
    try {
      made.retainAll(dump());
      for (Mapping entry : made) {
        change(PortmapProgram.UNSET, entry);
      }
    } catch (IOException e) {
      LOG.warn("This server's entries may still be in rpcbind: {}.", e.getMessage());
    }
    made.clear();
  }

  private void replaceLeftovers(List<Mapping> wanted) throws IOException {
    List<Mapping> rivals =
        dump().stream()
            .filter(entry -> wanted.stream().anyMatch(own -> own.program() == entry.program()))
            .toList();
    for (Mapping rival : rivals) {
      if (isLive(rival, wanted)) {
        throw new IOException("another server has program " + rival.program() + " there");
      }
    }
    for (Mapping rival : rivals) {
      change(PortmapProgram.UNSET, rival);
    }
    for (Mapping entry : wanted) {
      change(PortmapProgram.SET, entry);
      made.add(entry);
    }
  }

  /** An entry is dead if its port is ours now, or is free. In doubt it is live. */
  private static boolean isLive(Mapping entry, List<Mapping> own) {
    InetSocketAddress address = Mapping.parse(entry.address()).orElse(null);
    if (address == null) {
      return true;
    }
    boolean udp = Transport.UDP.hasNetid(entry.netid());
    if (own.stream()
        .filter(each -> Transport.UDP.hasNetid(each.netid()) == udp)
        .flatMap(each -> Mapping.parse(each.address()).stream())
        .anyMatch(each -> overlap(each, address))) {
      return false;
    }
    try {
      if (udp) {
        new DatagramSocket(address).close();
      } else {
        new ServerSocket(address.getPort(), 1, address.getAddress()).close();
      }
      return false;
    } catch (IOException e) {
      return true;
    }
  }

  private static boolean overlap(InetSocketAddress one, InetSocketAddress other) {
    return one.equals(other)
        || (one.getPort() == other.getPort()
            && (one.getAddress().isAnyLocalAddress() || other.getAddress().isAnyLocalAddress()));
  }

  private List<Mapping> dump() throws IOException {
    return rpcbind.call(
        PortmapProgram.DUMP,
        out -> {},
        in -> {
          List<Mapping> entries = new ArrayList<>();
          while (in.readBoolean()) {
            entries.add(Mapping.read(in));
          }
          return entries;
        });
  }

  private void change(int procedure, Mapping entry) throws IOException {
    if (!rpcbind.call(procedure, entry::write, XdrReader::readBoolean)) {
      throw new IOException("it refused a change to program " + entry.program());
    }
  }
}
