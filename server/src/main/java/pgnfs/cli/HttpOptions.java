package pgnfs.cli;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import pgnfs.observe.http.Response;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Option;
import picocli.CommandLine.TypeConversionException;

/** The flag that places the status page, the metrics and the probes. */
final class HttpOptions {
  private static final int STANDARD_PORT = 9049;
  private static final int OFF = -1;

  @Option(
      names = "--http-port",
      paramLabel = "PORT",
      converter = PortOrOff.class,
      description =
          "The port of the status page, /metrics, /livez and /readyz; 0 picks a free one, and off opens none (default: 9049 for this machine only, while it is free). It has no password, and a port that you name is on the --bind address.")
  private @Nullable Integer port;

  HttpPort open(InetAddress bind, Map<String, Supplier<Response>> routes) {
    var http = new HttpPort(routes);
    if (port == null) {
      http.openWhenFree(standardAddress(bind));
    } else if (port != OFF) {
      http.open(new InetSocketAddress(bind, port));
    }
    return http;
  }

  /** The page names volumes and clients, so serving NFS to a network must not also publish it. */
  static InetSocketAddress standardAddress(InetAddress bind) {
    return new InetSocketAddress(
        bind.isLoopbackAddress() ? bind : InetAddress.getLoopbackAddress(), STANDARD_PORT);
  }

  static final class PortOrOff implements ITypeConverter<Integer> {
    @Override
    public Integer convert(String text) {
      try {
        return text.equalsIgnoreCase("off") ? OFF : new Values.Port().convert(text);
      } catch (TypeConversionException e) {
        throw Values.expected("a number from 0 to 65535, or off", text);
      }
    }
  }
}
