package pgnfs.export;

import com.google.common.base.Splitter;
import com.google.common.base.Ticker;
import com.google.common.collect.ImmutableMap;
import com.google.common.net.InetAddresses;
import java.net.InetAddress;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;
import pgnfs.fs.VolumeName;
import pgnfs.log.Throttle;

/** Tells the operator of a refused client, and of the rule that would admit it. */
public final class RefusalLog {
  private final Throttle throttle;

  public RefusalLog(Ticker ticker) {
    throttle = new Throttle(LoggerFactory.getLogger(RefusalLog.class), ticker);
  }

  /** The volume is null if the client has named none, as an NFSv4 one has not at first. */
  public void refused(InetAddress client, @Nullable VolumeName volume) {
    String path = volume == null ? "/" : "/" + volume;
    throttle.warn(
        List.of(client, path),
        () -> {
          // A rule has no scope, which a link-local address comes with.
          String address = Splitter.on('%').splitToList(InetAddresses.toAddrString(client)).get(0);
          String rule = path + " " + address + "(rw)";
          return new Throttle.Warning(
              "Refused %s. The export rule '%s' would admit it%s."
                  .formatted(address, rule, volume == null ? " to every volume" : ""),
              ImmutableMap.of("client", address, "rule", rule));
        });
  }
}
