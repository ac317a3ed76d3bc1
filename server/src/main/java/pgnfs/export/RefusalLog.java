package pgnfs.export;

import com.google.common.base.Splitter;
import com.google.common.base.Ticker;
import com.google.common.collect.ImmutableMap;
import com.google.common.net.InetAddresses;
import java.net.InetAddress;
import java.util.List;
import org.slf4j.LoggerFactory;
import pgnfs.base.Throttle;

/** Tells the operator of a refused client, and of the rule that would admit it. */
public final class RefusalLog {
  private static final String RESERVED_PORT =
      "a source port below 1024. Mount as root, on macOS with '-o resvport'."
          + " Behind NAT, add 'insecure' to the rule, which lets every user there act as any other";

  private final Throttle throttle;

  public RefusalLog(Ticker ticker) {
    throttle = new Throttle(LoggerFactory.getLogger(RefusalLog.class), ticker);
  }

  /** The path is "/" if the client has named none, as an NFSv4 one has not at first. */
  public void refused(
      InetAddress client, ExportPath wanted, DenialReason denial, boolean mayBeClaim) {
    String path = wanted.text();
    throttle.warn(
        List.of(client, path, denial),
        () -> {
          // A rule has no scope, which a link-local address comes with.
          String address = Splitter.on('%').splitToList(InetAddresses.toAddrString(client)).get(0);
          return switch (denial) {
            case RULE -> noRule(address, path, mayBeClaim);
            case PORT -> unmet(address, path, RESERVED_PORT);
            case CHANNEL -> unmet(address, path, "another kind of connection, by 'xprtsec='");
            case FLAVOR -> unmet(address, path, "another flavor, by 'sec='");
          };
        });
  }

  private static Throttle.Warning noRule(String address, String path, boolean mayBeClaim) {
    String caveat = mayBeClaim ? ", unless that is a claim, which mounts only by its key" : "";
    String rule = path + " " + address + "(rw)";
    return new Throttle.Warning(
        "Refused %s. The export rule '%s' would admit it%s."
            .formatted(address, rule, path.equals("/") ? " to every volume" : caveat),
        ImmutableMap.of("client", address, "rule", rule));
  }

  private static Throttle.Warning unmet(String address, String path, String demand) {
    return new Throttle.Warning(
        "Refused %s. Its export rule for %s asks for %s.".formatted(address, path, demand),
        ImmutableMap.of("client", address));
  }
}
