package pgnfs.observe.inspect;

import com.google.common.collect.Iterables;
import com.google.common.net.InetAddresses;
import java.net.InetAddress;
import java.util.Collection;
import java.util.Optional;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import pgnfs.base.UserError;
import pgnfs.lock.Holder;

/** The clients that an operator means by NAME, ADDRESS or NAME@ADDRESS. A null part fits all. */
public record ClientChoice(@Nullable String name, @Nullable InetAddress address)
    implements Predicate<Holder> {
  /** Linux names itself "HOST/SERVER" on version 4.0, and "HOST" or "ID/HOST" on later ones. */
  private static final Pattern LINUX =
      Pattern.compile("Linux NFSv4\\.(?:0 ([^/]*).*|\\d (?:.*/)?(.*))");

  private static final int MAX_NAMED = 10;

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

  /**
   * Refuses a choice that fits several machines. A dead one shares its name with its successor at
   * another address, or its address with all behind a NAT, and a live one would lose its locks.
   */
  public static Optional<String> atMostOne(Collection<String> machines) {
    var all = new TreeSet<>(machines);
    if (all.size() > 1) {
      throw new UserError(
          "Nobody was evicted, as %d machines fit. Give --all, or one of: '%s'%s."
              .formatted(
                  all.size(),
                  String.join("', '", Iterables.limit(all, MAX_NAMED)),
                  all.size() > MAX_NAMED ? " and others" : ""));
    }
    return all.stream().findFirst();
  }

  /** Returns the text that chooses a client's machine, on every protocol, and no other. */
  static String machineOf(Holder holder) {
    return machineOf(holder.name(), InetAddresses.toAddrString(holder.address()));
  }

  static String machineOf(String name, String address) {
    return hostName(name) + "@" + address;
  }

  @Override
  public boolean test(Holder holder) {
    return (address == null || address.equals(holder.address()))
        && (name == null || name.equals(holder.name()) || name.equals(hostName(holder.name())));
  }

  private static String hostName(String name) {
    Matcher linux = LINUX.matcher(name);
    return linux.matches() ? linux.replaceFirst("$1$2") : name;
  }
}
