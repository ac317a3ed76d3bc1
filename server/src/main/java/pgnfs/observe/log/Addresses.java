package pgnfs.observe.log;

import com.google.common.net.InetAddresses;
import java.net.InetSocketAddress;

/** Writes addresses as people type them. */
public final class Addresses {
  private Addresses() {}

  /** Returns a form that can stand in a URL, such as {@code [::1]:2049}. */
  public static String format(InetSocketAddress address) {
    return InetAddresses.toUriString(address.getAddress()) + ":" + address.getPort();
  }
}
