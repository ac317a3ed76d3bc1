package pgnfs.export;

import java.net.InetAddress;
import java.util.Optional;
import java.util.function.Supplier;
import pgnfs.access.identity.Credential;
import pgnfs.access.identity.Origin;
import pgnfs.fs.VolumeName;

/** Applies the export rules in force to a call, and reports each refusal. */
public record Gatekeeper(Supplier<Exports> exports, Refusals refusals) {
  /** Hears of each refusal, perhaps on an I/O thread. */
  public interface Refusals {
    /** The path is "/" if the client has named none. */
    void refused(InetAddress client, ExportPath path, DenialReason denial);
  }

  public Gatekeeper(Supplier<Exports> exports) {
    this(exports, (client, path, denial) -> {});
  }

  /** Returns the rules in force, which are another object after each reload. */
  public Exports rules() {
    return exports.get();
  }

  /** Refuses a call that may not use a volume of that name, whether or not one exists. */
  public Optional<Grant> admit(Origin origin, Credential credential, VolumeName volume) {
    ExportPath path = ExportPath.of(volume);
    Optional<Verdict> verdict = judge(origin, credential, path);
    verdict.map(Verdict::denial).ifPresent(denial -> noteRefusal(origin, path, denial));
    return verdict.filter(found -> found.denial() == null).map(Verdict::grant);
  }

  /**
   * Refuses only a client that has no rule for the volume. Whatever else a call lacks may be a step
   * in a negotiation, so the caller decides whether that is {@linkplain #noteRefusal a refusal}.
   */
  public Optional<Verdict> judge(Origin origin, Credential credential, ExportPath path) {
    return find(origin, path).map(options -> options.judge(origin, credential));
  }

  /** Like {@link #judge}, for a lock on NFSv3, which clients send with no Kerberos and no TLS. */
  public Optional<Verdict> judgeLock(Origin origin, Credential credential, ExportPath path) {
    return find(origin, path).map(options -> options.judgeLock(origin, credential));
  }

  /** Counts and logs a call that is refused for what it lacks. */
  public void noteRefusal(Origin origin, ExportPath path, DenialReason denial) {
    refusals.refused(origin.address(), path, denial);
  }

  /** Refuses a client that no rule admits, to whichever volume. */
  public boolean admitsAnywhere(InetAddress client) {
    boolean admitted = exports.get().mentions(client);
    if (!admitted) {
      refusals.refused(client, ExportPath.EVERY_VOLUME, DenialReason.RULE);
    }
    return admitted;
  }

  /** Refuses a call that names no volume, unless some rule admits both its address and its port. */
  public boolean admitsPortAnywhere(Origin origin, Credential credential) {
    if (!admitsAnywhere(origin.address())) {
      return false;
    }
    boolean admitted = exports.get().admitsPortAnywhere(origin, credential.flavor());
    if (!admitted) {
      refusals.refused(origin.address(), ExportPath.EVERY_VOLUME, DenialReason.PORT);
    }
    return admitted;
  }

  /** Returns the address, network or "*" by which the client may use the volume. Refuses nobody. */
  public Optional<String> admittedAs(InetAddress client, VolumeName volume) {
    return exports.get().find(client, ExportPath.of(volume)).map(rule -> rule.clients().toString());
  }

  private Optional<Options> find(Origin origin, ExportPath path) {
    Optional<Rule> found = exports.get().find(origin.address(), path);
    if (found.isEmpty()) {
      noteRefusal(origin, path, DenialReason.RULE);
    }
    return found.map(Rule::options);
  }
}
