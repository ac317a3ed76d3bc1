package pgnfs.observe.log;

import com.google.common.base.Throwables;
import com.google.common.net.InetAddresses;
import java.io.IOException;
import java.net.InetSocketAddress;
import pgnfs.base.UserError;

/** Writes addresses as people type them. */
public final class Addresses {
  private Addresses() {}

  /** Returns a form that can stand in a URL, such as {@code [::1]:2049}. */
  public static String format(InetSocketAddress address) {
    return InetAddresses.toUriString(address.getAddress()) + ":" + address.getPort();
  }

  /** Returns the error for a port that cannot be opened, with the flags that choose another. */
  public static UserError unavailable(String where, IOException failure, String flags) {
    return new UserError(
        "Cannot listen %s (%s): choose another %s."
            .formatted(where, Throwables.getRootCause(failure).getMessage(), flags));
  }
}
