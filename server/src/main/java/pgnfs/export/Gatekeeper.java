package pgnfs.export;

import java.net.InetAddress;
import java.util.Optional;
import java.util.function.Supplier;
import pgnfs.fs.VolumeName;
import pgnfs.rpc.Credential;

/** Applies the export rules. Every protocol asks it on every call, so new rules hold at once. */
public final class Gatekeeper {
  private final Supplier<Exports> exports;

  public Gatekeeper(Supplier<Exports> exports) {
    this.exports = exports;
  }

  /** Returns nothing if the client may not use a volume of that name, whether or not one exists. */
  public Optional<Grant> admit(InetAddress client, Credential credential, VolumeName volume) {
    return exports.get().find(client, volume).map(rule -> rule.options().grant(credential));
  }

  /** Tells whether some rule admits the client, to whichever volume. */
  public boolean admitsAnywhere(InetAddress client) {
    return exports.get().mentions(client);
  }

  /** Returns the address, network or "*" by which the client may use the volume. */
  public Optional<String> admittedAs(InetAddress client, VolumeName volume) {
    return exports.get().find(client, volume).map(rule -> rule.clients().toString());
  }
}
