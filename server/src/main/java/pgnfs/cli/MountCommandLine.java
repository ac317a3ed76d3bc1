package pgnfs.cli;

import com.google.common.net.InetAddresses;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import pgnfs.fs.VolumeName;

/** Writes a mount command that can be pasted into a shell on Linux. */
final class MountCommandLine {
  private MountCommandLine() {}

  /** With no rules only loopback is let in, so the command must then name that. */
  static String of(InetSocketAddress server, VolumeName volume, boolean remoteClients) {
    String host = host(server.getAddress(), remoteClients);
    String transport = host.startsWith("[") ? "tcp6" : "tcp";
    String options =
        String.join(
            ",",
            "vers=3",
            "proto=" + transport,
            "port=" + server.getPort(),
            "mountport=" + server.getPort(),
            "mountproto=" + transport,
            "nolock");
    String source = host + ":/" + volume;
    return "%smount -t nfs -o %s %s /mnt"
        .formatted(
            "root".equals(System.getProperty("user.name")) ? "" : "sudo ",
            options,
            // To a shell, brackets are a pattern.
            host.startsWith("[") ? "'" + source + "'" : source);
  }

  private static String host(InetAddress bound, boolean remoteClients) {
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
