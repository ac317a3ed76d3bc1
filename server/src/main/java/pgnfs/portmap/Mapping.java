package pgnfs.portmap;

import com.google.common.net.InetAddresses;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import pgnfs.xdr.XdrReader;
import pgnfs.xdr.XdrWriter;

/**
 * Where a program is served: the rpcb of RFC 1833 2.1.
 *
 * @param netid such as "tcp" or "udp6"
 * @param address a universal address (RFC 5665 5.2.3)
 */
record Mapping(int program, int version, String netid, String address) {
  private static final int MAX_TEXT_BYTES = 255;
  private static final Pattern UNIVERSAL = Pattern.compile("(.+)\\.(\\d{1,3})\\.(\\d{1,3})");

  static Mapping of(int program, int version, Transport transport, InetAddress host, int port) {
    // A zone means nothing to another machine.
    String text = InetAddresses.toAddrString(host).replaceFirst("%.*", "");
    return new Mapping(
        program,
        version,
        transport.netid(host instanceof Inet6Address),
        text + "." + (port >> 8) + "." + (port & 0xff));
  }

  static Mapping read(XdrReader in) {
    var mapping = new Mapping(in.readInt(), in.readInt(), readText(in), readText(in));
    readText(in); // The owner.
    return mapping;
  }

  void write(XdrWriter out) {
    // rpcbind takes the owner from the socket, not from the call.
    out.writeInt(program)
        .writeInt(version)
        .writeString(netid)
        .writeString(address)
        .writeString("pgnfs");
  }

  static String readText(XdrReader in) {
    return new String(in.readOpaque(MAX_TEXT_BYTES).toArray(), StandardCharsets.US_ASCII);
  }

  /** Returns nothing unless the universal address is one of IPv4 or IPv6. */
  static Optional<InetSocketAddress> parse(String universal) {
    Matcher parts = UNIVERSAL.matcher(universal);
    if (!parts.matches()) {
      return Optional.empty();
    }
    try {
      int port = Integer.parseInt(parts.group(2)) * 256 + Integer.parseInt(parts.group(3));
      return Optional.of(new InetSocketAddress(InetAddresses.forString(parts.group(1)), port));
    } catch (IllegalArgumentException e) {
      return Optional.empty();
    }
  }
}
