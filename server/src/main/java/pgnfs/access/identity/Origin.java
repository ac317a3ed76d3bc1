package pgnfs.access.identity;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Locale;

/**
 * Where a connection's calls come from, and how: all that is known of a client but its user.
 *
 * @param isPrivileged whether its port is one that only root can bind, or its socket is on this
 *     machine and belongs to root or to the server's own user
 */
public record Origin(InetAddress address, boolean isPrivileged, Channel channel) {
  private static final int FIRST_FREE_PORT = 1024;

  /** What protects a connection, from the weakest up. */
  public enum Channel {
    NONE,
    TLS,
    /** TLS, with a certificate from the client that a trusted authority signed. */
    MTLS;

    /** Returns its name in an export rule or a mount option. */
    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  /** Judges by the port alone. */
  public static Origin of(InetSocketAddress peer, Channel channel) {
    return new Origin(peer.getAddress(), peer.getPort() < FIRST_FREE_PORT, channel);
  }
}
