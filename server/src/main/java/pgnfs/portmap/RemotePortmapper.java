package pgnfs.portmap;

import java.io.IOException;
import java.net.ConnectException;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import pgnfs.rpc.RpcClient;

/** Finds programs on other machines, whose portmappers listen on the given port. */
public record RemotePortmapper(int port) {
  /**
   * Asks a host for a program's TCP port. Only the port is taken from the answer, so a host cannot
   * direct calls at another.
   *
   * @param source the address to call from
   */
  public RpcClient find(InetAddress host, InetAddress source, int program, int version)
      throws IOException {
    boolean ipv6 = host instanceof Inet6Address;
    var portmapper =
        new RpcClient(
            new InetSocketAddress(host, port), source, PortmapProgram.NUMBER, ipv6 ? 3 : 2);
    int found;
    try {
      found =
          ipv6
              ? portmapper.call(
                  PortmapProgram.FIND,
                  Mapping.of(program, version, Transport.TCP, host, port)::write,
                  in ->
                      Mapping.parse(Mapping.readText(in)).map(InetSocketAddress::getPort).orElse(0))
              : portmapper.call(
                  PortmapProgram.FIND,
                  out ->
                      out.writeInt(program)
                          .writeInt(version)
                          .writeInt(Transport.TCP.protocol())
                          .writeInt(0),
                  in -> in.readAtMost(0xffff));
    } catch (RpcClient.Unanswered e) {
      // To the caller it is certain that the program got no call.
      throw new IOException("its portmapper does not answer", e);
    }
    if (found == 0) {
      throw new ConnectException("it does not serve program " + program + " on TCP");
    }
    return new RpcClient(new InetSocketAddress(host, found), source, program, version);
  }
}
