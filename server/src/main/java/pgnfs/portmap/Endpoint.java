package pgnfs.portmap;

import java.net.InetAddress;
import pgnfs.rpc.RpcProgram;

/** One of this server's programs, on one transport. */
public record Endpoint(int program, int version, Transport transport, int port) {
  public static Endpoint tcp(RpcProgram program, int port) {
    return new Endpoint(program.id().number(), program.id().version(), Transport.TCP, port);
  }

  public static Endpoint udp(RpcProgram program, int port) {
    return new Endpoint(program.id().number(), program.id().version(), Transport.UDP, port);
  }

  Mapping at(InetAddress host) {
    return Mapping.of(program, version, transport, host, port);
  }
}
