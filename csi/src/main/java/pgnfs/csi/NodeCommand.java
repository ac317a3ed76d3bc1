package pgnfs.csi;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.net.HostAndPort;
import com.google.common.net.InetAddresses;
import com.google.common.net.InternetDomainName;
import java.time.InstantSource;
import java.util.concurrent.Callable;
import pgnfs.cli.service.ServiceSettings;
import pgnfs.csi.node.NodeService;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.TypeConversionException;

/** Runs the node plugin. */
@Command(name = "node", description = "Mount and unmount claims, as the kubelet asks.")
@SuppressWarnings("NullAway.Init") // The parser requires both flags.
final class NodeCommand implements Callable<Integer> {
  @Option(
      names = "--node-id",
      paramLabel = "NAME",
      required = true,
      description = "This node's name.")
  private String node;

  @Option(
      names = "--server",
      paramLabel = "HOST[:PORT]",
      required = true,
      converter = Server.class,
      description = "The NFS server. A mount keeps the address that it was made with.")
  private HostAndPort server;

  @Mixin private final PluginOptions plugin = new PluginOptions();

  @Override
  public Integer call() throws InterruptedException {
    plugin.serve(new NodeService(node, server, InstantSource.system()));
    return ExitCode.OK;
  }

  static final class Server implements ITypeConverter<HostAndPort> {
    @Override
    public HostAndPort convert(String text) {
      try {
        HostAndPort server = HostAndPort.fromString(text);
        checkArgument(
            InetAddresses.isInetAddress(server.getHost())
                || InternetDomainName.isValid(server.getHost()));
        return server.withDefaultPort(ServiceSettings.STANDARD_PORT);
      } catch (IllegalArgumentException e) {
        throw new TypeConversionException(
            "expected an address or a host's name, perhaps with a port, not '" + text + "'");
      }
    }
  }
}
