package pgnfs.cli;

import com.google.common.net.InetAddresses;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import pgnfs.cli.service.ServiceSettings;
import pgnfs.fs.VolumeName;

/**
 * Writes mount commands that can be pasted into a shell on Linux.
 *
 * @param remoteClients false if only loopback is let in, so that the commands must name that
 */
record MountCommandLine(InetSocketAddress server, VolumeName volume, boolean remoteClients) {
  /** The client picks the newest version that it has. */
  String plain() {
    return command(
        server.getPort() == ServiceSettings.STANDARD_PORT ? "" : "port=" + server.getPort() + ",");
  }

  String version3(boolean locks) {
    String transport = host().startsWith("[") ? "tcp6" : "tcp";
    return command(
        "vers=3,proto=%1$s,port=%2$s,mountport=%2$s,mountproto=%1$s%3$s,"
            .formatted(transport, server.getPort(), locks ? "" : ",nolock"));
  }

  /**
   * Without the last option, a client would remember that a name which SQL then makes was missing.
   */
  private String command(String options) {
    String host = host();
    String source = host + ":/" + volume;
    return "%smount -t nfs -o %slookupcache=positive %s /mnt"
        .formatted(
            "root".equals(System.getProperty("user.name")) ? "" : "sudo ",
            options,
            // To a shell, brackets are a pattern.
            host.startsWith("[") ? "'" + source + "'" : source);
  }

  private String host() {
    InetAddress bound = server.getAddress();
    if (!bound.isAnyLocalAddress()) {
      return InetAddresses.toUriString(bound);
    }
    try {
      return remoteClients ? InetAddress.getLocalHost().getHostName() : "127.0.0.1";
    } catch (UnknownHostException e) {
      return "127.0.0.1";
    }
  }
}
