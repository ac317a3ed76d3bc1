package pgnfs.export;

import java.net.InetAddress;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import pgnfs.fs.VolumeName;
import pgnfs.rpc.Credential;

/** Applies the export rules. Every protocol asks it on every call, so new rules hold at once. */
public final class Gatekeeper {
  /** Hears of each refusal, perhaps on an I/O thread. */
  public interface Refusals {
    /** The volume is null if the client has named none. */
    void refused(InetAddress client, @Nullable VolumeName volume);
  }

  private final Supplier<Exports> exports;
  private final Refusals refusals;

  public Gatekeeper(Supplier<Exports> exports) {
    this(exports, (client, volume) -> {});
  }

  public Gatekeeper(Supplier<Exports> exports, Refusals refusals) {
    this.exports = exports;
    this.refusals = refusals;
  }

  /** Returns the rules in force, which are another object after each reload. */
  public Exports rules() {
    return exports.get();
  }

  /** Refuses a client that may not use a volume of that name, whether or not one exists. */
  public Optional<Grant> admit(InetAddress client, Credential credential, VolumeName volume) {
    Optional<Rule> found = exports.get().find(client, volume);
    if (found.isEmpty()) {
      refusals.refused(client, volume);
    }
    return found.map(rule -> rule.options().grant(credential));
  }

  /** Refuses a client that no rule admits, to whichever volume. */
  public boolean admitsAnywhere(InetAddress client) {
    boolean admitted = exports.get().mentions(client);
    if (!admitted) {
      refusals.refused(client, null);
    }
    return admitted;
  }

  /** Returns the address, network or "*" by which the client may use the volume. Refuses nobody. */
  public Optional<String> admittedAs(InetAddress client, VolumeName volume) {
    return exports.get().find(client, volume).map(rule -> rule.clients().toString());
  }
}
