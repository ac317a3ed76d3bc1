package pgnfs.nfs4.state;

import com.google.common.base.Splitter;
import com.google.common.net.InetAddresses;
import java.util.List;
import pgnfs.access.identity.Origin;

/** An origin as a client's record has it, such as {@code 10.0.0.7 true TLS}. */
final class StoredOrigin {
  private StoredOrigin() {}

  static String encode(Origin origin) {
    // The zone of a link-local address may name an interface that another machine lacks.
    String address = InetAddresses.toAddrString(origin.address()).replaceFirst("%.*", "");
    return address + " " + origin.isPrivileged() + " " + origin.channel().name();
  }

  static Origin decode(String stored) {
    List<String> words = Splitter.on(' ').splitToList(stored);
    return new Origin(
        InetAddresses.forString(words.get(0)),
        Boolean.parseBoolean(words.get(1)),
        Origin.Channel.valueOf(words.get(2)));
  }
}
