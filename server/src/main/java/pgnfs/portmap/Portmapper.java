package pgnfs.portmap;

import com.google.common.base.Ticker;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import pgnfs.rpc.DatagramServer;
import pgnfs.rpc.RpcLimits;
import pgnfs.rpc.RpcProgram;
import pgnfs.rpc.RpcServer;

/** Answers look-ups on TCP and UDP, for a machine that has no rpcbind. */
public final class Portmapper implements AutoCloseable {
  /** Where every client looks. */
  public static final int STANDARD_PORT = 111;

  /** Look-ups are small and their connections short, so this port gets little memory. */
  private static final RpcLimits LIMITS = new RpcLimits(256, 4 << 20, 2 << 20, 0);

  private final RpcServer tcp;
  private final DatagramServer udp;

  /**
   * Starts to answer.
   *
   * @throws java.net.BindException if the port is taken
   */
  public Portmapper(InetSocketAddress address, List<Endpoint> served) throws IOException {
    List<Endpoint> endpoints = new CopyOnWriteArrayList<>(served);
    List<RpcProgram> versions =
        IntStream.of(2, 3, 4)
            .<RpcProgram>mapToObj(version -> new PortmapProgram(version, endpoints))
            .toList();
    tcp = new RpcServer(address, versions, LIMITS, Ticker.systemTicker());
    try {
      udp = new DatagramServer(tcp.address(), versions);
    } catch (IOException e) {
      tcp.close();
      throw e;
    }
    for (RpcProgram version : versions) {
      endpoints.addAll(List.of(Endpoint.tcp(version, port()), Endpoint.udp(version, port())));
    }
  }

  public int port() {
    return tcp.address().getPort();
  }

  @Override
  public void close() {
    udp.close();
    tcp.close();
  }
}
