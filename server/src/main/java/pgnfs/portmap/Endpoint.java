package pgnfs.portmap;

import java.net.InetAddress;
import pgnfs.rpc.RpcProgram;

/** One of this server's programs, on one transport. */
public final class Endpoint {
  final int program;
  final int version;
  final Transport transport;
  final int port;

  Endpoint(int program, int version, Transport transport, int port) {
    this.program = program;
    this.version = version;
    this.transport = transport;
    this.port = port;
  }

  public static Endpoint tcp(RpcProgram program, int port) {
    return new Endpoint(program.number(), program.version(), Transport.TCP, port);
  }

  public static Endpoint udp(RpcProgram program, int port) {
    return new Endpoint(program.number(), program.version(), Transport.UDP, port);
  }

  Mapping at(InetAddress host) {
    return Mapping.of(program, version, transport, host, port);
  }
}
