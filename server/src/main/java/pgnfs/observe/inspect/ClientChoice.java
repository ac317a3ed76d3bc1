package pgnfs.observe.inspect;

import com.google.common.net.InetAddresses;
import java.net.InetAddress;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import pgnfs.lock.Holder;

/** The clients that an operator means by NAME, ADDRESS or NAME@ADDRESS. A null part fits all. */
public record ClientChoice(@Nullable String name, @Nullable InetAddress address)
    implements Predicate<Holder> {
  /** Linux names itself "HOST/SERVER" on version 4.0, and "HOST" or "ID/HOST" on later ones. */
  private static final Pattern LINUX =
      Pattern.compile("Linux NFSv4\\.(?:0 ([^/]*).*|\\d (?:.*/)?(.*))");

  /** Null chooses all clients. */
  public static ClientChoice of(@Nullable String text) {
    if (text == null) {
      return new ClientChoice(null, null);
    }
    int at = text.lastIndexOf('@');
    String unzoned = text.substring(at + 1).replaceFirst("%.*", "");
    return InetAddresses.isInetAddress(unzoned)
        ? new ClientChoice(at < 0 ? null : text.substring(0, at), InetAddresses.forString(unzoned))
        : new ClientChoice(text, null);
  }

  /** Returns the text that chooses a client's machine, on every protocol, and no other. */
  static String machineOf(Holder holder) {
    return hostName(holder) + "@" + InetAddresses.toAddrString(holder.address());
  }

  @Override
  public boolean test(Holder holder) {
    return (address == null || address.equals(holder.address()))
        && (name == null || name.equals(holder.name()) || name.equals(hostName(holder)));
  }

  private static String hostName(Holder holder) {
    Matcher linux = LINUX.matcher(holder.name());
    return linux.matches() ? linux.replaceFirst("$1$2") : holder.name();
  }
}
