package pgnfs.observe;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What one process says of itself. Its fields are those of the JSON that docs/monitoring.md
 * promises.
 *
 * @param incarnation that of the server name while this process holds it
 * @param clients the busiest of the {@code clientCount} that are connected
 */
public record Report(
    Identity process,
    State state,
    @Nullable Integer incarnation,
    @Nullable String nfsAddress,
    Sample load,
    boolean inGrace,
    int opens,
    int locks,
    int delegations,
    int clientCount,
    List<Client> clients) {
  /** How often each process writes its report. */
  static final Duration INTERVAL = Duration.ofSeconds(2);

  /**
   * The load at one time.
   *
   * @param meanCallSeconds null if there was no call
   */
  public record Sample(Instant time, Rates rates, @Nullable Double meanCallSeconds) {}

  /**
   * The connections from one address.
   *
   * @param name what it calls itself, with all but printable ASCII escaped, up to any "#"
   */
  public record Client(
      String address, String name, List<String> protocols, int connections, Rates rates) {}
}
