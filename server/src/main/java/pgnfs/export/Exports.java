package pgnfs.export;

import java.net.InetAddress;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import pgnfs.access.identity.Flavor;
import pgnfs.access.identity.Origin;
import pgnfs.base.UserError;

/** A set of export rules. docs/exports.md gives their syntax and their order of precedence. */
public final class Exports {
  /**
   * Text in the syntax of exports(5).
   *
   * @param origin where it came from, as an error should name it
   */
  public record Source(String origin, String text) {}

  private final List<Rule> rules;
  private final List<String> description;

  private Exports(List<Rule> rules, List<String> description) {
    this.rules = rules.stream().sorted(Rule.PRECEDENCE).toList();
    this.description = description;
  }

  /** Returns the rules that hold when none are given. */
  public static Exports loopbackOnly() {
    var source = new Source("the default rule", "/ -rw,no_root_squash 127.0.0.0/8 ::1");
    return new Exports(
        ExportsParser.parse(List.of(source)),
        List.of(
            "Local mounts, root and pgnfs's own user may read and write every volume,"
                + " as any user, root included.",
            "No other machine is admitted."));
  }

  /**
   * Reads rules. Sources that hold none admit nobody.
   *
   * @throws UserError at the first mistake
   */
  public static Exports parse(List<Source> sources) {
    List<Rule> rules = ExportsParser.parse(sources);
    return new Exports(
        rules,
        rules.isEmpty()
            ? List.of("No client is admitted, because there is no export rule.")
            : rules.stream().flatMap(rule -> RuleText.describe(rule).stream()).toList());
  }

  /** Returns sentences that say who is trusted. */
  public List<String> describe() {
    return description;
  }

  /**
   * Returns these rules, unless one asks for what the server was not given the means for.
   *
   * @throws UserError if one does
   */
  public Exports servedBy(Predicate<Flavor> offersFlavor, Predicate<Origin.Channel> offersChannel) {
    for (Rule rule : rules) {
      Set<Origin.Channel> channels = rule.options().channels();
      String missing = null;
      if (!rule.options().flavors().keySet().stream().allMatch(offersFlavor)) {
        missing = "Kerberos, which needs --keytab";
      } else if (channels.stream().noneMatch(offersChannel)) {
        missing =
            offersChannel.test(Origin.Channel.TLS)
                ? "certificates from clients, which need --tls-client-ca"
                : "TLS, which needs --tls-cert";
      }
      if (missing != null) {
        throw new UserError(
            "The export rule for %s on %s asks for %s."
                .formatted(rule.clients(), rule.path().describe(), missing));
      }
    }
    return this;
  }

  /** Returns the flavors that the client may use on some volume. */
  public Stream<Flavor> flavorsFor(InetAddress client) {
    byte[] address = client.getAddress();
    return rules.stream()
        .filter(rule -> rule.clients().contains(address))
        .flatMap(rule -> rule.options().flavors().keySet().stream());
  }

  /**
   * Tells whether calls from one origin may do all that those from another may. If so, it gains
   * nothing by passing for the other.
   */
  public boolean covers(Origin origin, Origin other) {
    return origin.equals(other)
        || (mentions(origin.address())
            && coversOn(ExportPath.EVERY_VOLUME, origin, other)
            && rules.stream()
                .map(Rule::path)
                .distinct()
                .allMatch(path -> coversOn(path, origin, other)));
  }

  private boolean coversOn(ExportPath path, Origin origin, Origin other) {
    Rule theirs = find(other.address(), path).orElse(null);
    return theirs == null
        || find(origin.address(), path)
            .filter(own -> own.options().covers(origin, theirs.options(), other))
            .isPresent();
  }

  boolean mentions(InetAddress client) {
    byte[] address = client.getAddress();
    return rules.stream().anyMatch(rule -> rule.clients().contains(address));
  }

  /**
   * Tells whether the rule for some volume, existing or not, accepts a call from that port. A call
   * that shows no key gains nothing by the rule for keys.
   */
  boolean admitsPortAnywhere(Origin origin, Flavor flavor) {
    return rules.stream()
        .filter(rule -> !rule.path().equals(ExportPath.KEYS))
        .flatMap(rule -> find(origin.address(), rule.path()).stream())
        .anyMatch(rule -> rule.options().admitsPort(origin, flavor));
  }

  Optional<Rule> find(InetAddress client, ExportPath path) {
    // Java presents an IPv4-mapped peer of a dual-stack socket as an IPv4 address.
    byte[] address = client.getAddress();
    for (Rule rule : rules) {
      if (rule.matches(address, path)) {
        return Optional.of(rule);
      }
    }
    return Optional.empty();
  }
}
