package pgnfs.portmap;

import com.google.common.net.InetAddresses;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;
import pgnfs.rpc.RpcCall;
import pgnfs.rpc.RpcError;
import pgnfs.rpc.RpcProgram;
import pgnfs.rpc.Task;
import pgnfs.xdr.XdrReader;
import pgnfs.xdr.XdrWriter;

/** One version of the portmapper (RFC 1833), which tells of a fixed list and changes nothing. */
record PortmapProgram(int version, List<Endpoint> endpoints) implements RpcProgram {
  static final int NUMBER = 100_000;
  static final int SET = 1;
  static final int UNSET = 2;

  /** GETPORT in version 2, and GETADDR after it. */
  static final int FIND = 3;

  static final int DUMP = 4;
  private static final int GETVERSADDR = 9;

  /** Holds a DUMP of 40 entries with the longest addresses. */
  private static final int MAX_RESULT_BYTES = 4 << 10;

  @Override
  public Id id() {
    return new Id(NUMBER, version);
  }

  @Override
  public Task decode(RpcCall call, XdrReader in) {
    return switch (call.procedure()) {
      case 0 -> Task.NOTHING;
      case SET, UNSET -> answer(out -> out.writeBoolean(false));
      case FIND -> version == 2 ? findPort(in) : findAddress(call, Mapping.read(in), true);
      case DUMP -> answer(out -> dump(call, out));
      case GETVERSADDR -> {
        if (version < 4) {
          throw RpcError.procedureUnavailable();
        }
        yield findAddress(call, Mapping.read(in), false);
      }
      // Among these is CALLIT, which would make calls in a stranger's name.
      default -> throw RpcError.procedureUnavailable();
    };
  }

  /** Any version will do: the program itself then tells the client which ones it has. */
  private Task findPort(XdrReader in) {
    int program = in.readInt();
    in.readInt();
    int protocol = in.readInt();
    int port =
        find(program)
            .filter(each -> each.transport().protocol() == protocol)
            .mapToInt(each -> each.port())
            .findFirst()
            .orElse(0);
    return answer(out -> out.writeInt(port));
  }

  private Task findAddress(RpcCall call, Mapping wanted, boolean anyVersion) {
    String address =
        find(wanted.program())
            .filter(each -> each.transport().hasNetid(wanted.netid()))
            .filter(each -> anyVersion || each.version() == wanted.version())
            .map(each -> each.at(host(call)).address())
            .findFirst()
            .orElse("");
    return answer(out -> out.writeString(address));
  }

  private void dump(RpcCall call, XdrWriter out) {
    for (Endpoint each : endpoints) {
      out.writeBoolean(true);
      if (version == 2) {
        out.writeInt(each.program())
            .writeInt(each.version())
            .writeInt(each.transport().protocol())
            .writeInt(each.port());
      } else {
        each.at(host(call)).write(out);
      }
    }
    out.writeBoolean(false);
  }

  private Stream<Endpoint> find(int program) {
    return endpoints.stream().filter(each -> each.program() == program);
  }

  /** A UDP socket on every address cannot tell which was called, but the family must be right. */
  private static InetAddress host(RpcCall call) {
    InetAddress local = call.connection().local();
    return local.isAnyLocalAddress()
        ? InetAddresses.forString(call.client() instanceof Inet6Address ? "::" : "0.0.0.0")
        : local;
  }

  private static Task answer(Consumer<XdrWriter> results) {
    return new Task(Task.Mode.QUICK, MAX_RESULT_BYTES, (out, mayBlock) -> results.accept(out));
  }
}
