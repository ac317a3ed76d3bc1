package pgnfs.export;

import com.google.common.net.InetAddresses;
import com.google.common.primitives.Ints;
import java.math.BigInteger;
import java.net.InetAddress;
import pgnfs.base.Bytes;
import pgnfs.watch.SettingsText.Mistake;

/**
 * One address, a network, or everybody.
 *
 * @param network 4 or 16 bytes, or none for everybody
 * @param prefix how many leading bits of an address must equal the network's
 */
record Addresses(Bytes network, int prefix) implements Clients {
  private static final Addresses EVERYBODY = new Addresses(Bytes.EMPTY, 0);
  private static final int IPV4_BITS = 32;
  private static final int IPV6_BITS = 128;

  static Addresses parse(String text) {
    if (text.equals("*")) {
      return EVERYBODY;
    }
    int slash = text.indexOf('/');
    String host = slash < 0 ? text : text.substring(0, slash);
    byte[] address = parseAddress(host);
    int bits = address.length * Byte.SIZE;
    // An IPv4-mapped address has become an IPv4 one, but its prefix still counts 128 bits.
    int skipped = host.contains(":") ? IPV6_BITS - bits : 0;
    int prefix = slash < 0 ? bits : parsePrefix(text.substring(slash + 1), bits, skipped);
    for (int i = 0; i < address.length; i++) {
      address[i] &= mask(prefix, i);
    }
    return new Addresses(Bytes.wrap(address), prefix);
  }

  @Override
  public boolean contains(InetAddress client, HostNames names, boolean mayBlock) {
    // Java presents an IPv4-mapped peer of a dual-stack socket as an IPv4 address.
    return contains(client.getAddress());
  }

  private boolean contains(byte[] address) {
    if (!network.isEmpty() && address.length != network.length()) {
      return false;
    }
    for (int i = 0; i < network.length(); i++) {
      if ((address[i] & mask(prefix, i)) != network.get(i)) {
        return false;
      }
    }
    return true;
  }

  @Override
  public int specificity() {
    if (network.isEmpty()) {
      return Integer.MIN_VALUE;
    }
    return isNetwork() ? prefix : Integer.MAX_VALUE;
  }

  @Override
  public boolean hides(Clients later) {
    return equals(later)
        || (later instanceof Addresses other
            && isNetwork()
            && other.isNetwork()
            && prefix <= other.prefix
            && contains(other.network.toArray()));
  }

  @Override
  public boolean isLoopback() {
    return !network.isEmpty() && address().isLoopbackAddress();
  }

  @Override
  public String describe(boolean needsPrivilege) {
    if (network.isEmpty()) {
      return "Every client that can reach the port";
    }
    if (isLoopback()) {
      return (needsPrivilege ? "Local mounts, root and pgnfs's own user" : "Every local user")
          + " ("
          + this
          + ")";
    }
    return (isNetwork() ? "Every client in " : "The client ") + this;
  }

  @Override
  public String toString() {
    if (network.isEmpty()) {
      return "*";
    }
    return InetAddresses.toAddrString(address()) + (isNetwork() ? "/" + prefix : "");
  }

  private boolean isNetwork() {
    return prefix < network.length() * Byte.SIZE;
  }

  private InetAddress address() {
    var number = new BigInteger(1, network.toArray());
    return network.length() * Byte.SIZE == IPV4_BITS
        ? InetAddresses.fromIPv4BigInteger(number)
        : InetAddresses.fromIPv6BigInteger(number);
  }

  private static byte mask(int prefix, int index) {
    return (byte) (0xff00 >> Ints.constrainToRange(prefix - index * Byte.SIZE, 0, Byte.SIZE));
  }

  private static byte[] parseAddress(String text) {
    boolean bracketed = text.startsWith("[") && text.endsWith("]");
    String literal = bracketed ? text.substring(1, text.length() - 1) : text;
    if (!literal.contains("%") && InetAddresses.isInetAddress(literal)) {
      return InetAddresses.forString(literal).getAddress();
    }
    throw new Mistake(
        "\"%s\" is not a valid address; give an IP address, a network such as 10.0.0.0/24, a host name, or *"
            .formatted(text));
  }

  private static int parsePrefix(String text, int bits, int skipped) {
    if (text.matches("[0-9]{1,3}")) {
      int prefix = Integer.parseInt(text) - skipped;
      if (prefix >= 0 && prefix <= bits) {
        return prefix;
      }
    } else if (bits == IPV4_BITS && text.matches("[0-9.]+") && InetAddresses.isInetAddress(text)) {
      int netmask = Ints.fromByteArray(InetAddresses.forString(text).getAddress());
      if (Integer.bitCount(netmask) + Integer.numberOfTrailingZeros(netmask) == IPV4_BITS) {
        return Integer.bitCount(netmask);
      }
    }
    throw new Mistake(
        "\"/%s\" is neither a prefix length from %d to %d nor a netmask"
            .formatted(text, skipped, skipped + bits));
  }
}
