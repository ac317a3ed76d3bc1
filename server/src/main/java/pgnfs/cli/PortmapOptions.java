package pgnfs.cli;

import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import pgnfs.cli.service.PortmapSettings;
import pgnfs.cli.service.ServiceSettings;
import pgnfs.portmap.Portmapper;
import picocli.CommandLine.Option;

/** The flags that let NFSv3 clients find the lock manager. */
final class PortmapOptions {
  private static final Path STANDARD_SOCKET = Path.of("/run/rpcbind.sock");

  @Option(
      names = "--portmap-port",
      paramLabel = "PORT",
      converter = Values.Port.class,
      description =
          "Answer portmapper look-ups on this TCP and UDP port. NFSv3 clients need that on port 111 to take locks.")
  private @Nullable Integer port;

  @Option(
      names = "--rpcbind",
      paramLabel = "SOCKET",
      description =
          "Register with the rpcbind at this Unix socket, or 'off' (default: /run/rpcbind.sock, when serving other machines on port 2049).")
  private @Nullable Path rpcbind;

  /**
   * A machine's rpcbind has room for one NFS server. So unless it is told to, a server takes that
   * room only if it is plainly the one, and no trial or test beside it.
   */
  PortmapSettings settings(InetSocketAddress server, boolean remoteClients) {
    Path socket = rpcbind;
    if (socket == null) {
      boolean isMainServer =
          server.getPort() == ServiceSettings.STANDARD_PORT
              && remoteClients
              && !server.getAddress().isLoopbackAddress();
      socket =
          isMainServer && port == null && Files.exists(STANDARD_SOCKET) ? STANDARD_SOCKET : null;
    } else if (socket.toString().equals("off")) {
      socket = null;
    }
    return new PortmapSettings(port, socket, Portmapper.STANDARD_PORT);
  }
}
