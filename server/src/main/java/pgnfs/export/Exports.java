package pgnfs.export;

import java.net.InetAddress;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import pgnfs.access.identity.Flavor;
import pgnfs.access.identity.Origin;
import pgnfs.base.UserError;
import pgnfs.base.Wait;
import pgnfs.fs.FsException;
import pgnfs.fs.WouldBlock;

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

  private final HostNames names;

  /** The volumes in which some rule names a directory. */
  private final Set<ExportPath> divided;

  private Exports(List<Rule> rules, List<String> description, HostNames names) {
    this.rules = rules.stream().sorted(Rule.PRECEDENCE).toList();
    this.description = description;
    this.names = names;
    names.prepare(hostsOf(rules.stream()).toList());
    divided =
        rules.stream()
            .filter(rule -> rule.path().depth() > 1)
            .map(rule -> rule.path().prefix(1))
            .collect(Collectors.toSet());
  }

  /** Returns the rules that hold when none are given. */
  public static Exports loopbackOnly() {
    var source = new Source("the default rule", "/ -rw,no_root_squash 127.0.0.0/8 ::1");
    return new Exports(
        ExportsParser.parse(List.of(source)),
        List.of(
            "Local mounts, root and pgnfs's own user may read and write every volume,"
                + " as any user, root included.",
            "No other machine is admitted."),
        HostNames.SYSTEM);
  }

  /**
   * Reads rules. Sources that hold none admit nobody.
   *
   * @throws UserError at the first mistake
   */
  public static Exports parse(List<Source> sources) {
    return parse(sources, HostNames.SYSTEM);
  }

  public static Exports parse(List<Source> sources, HostNames names) {
    List<Rule> rules = ExportsParser.parse(sources);
    return new Exports(
        rules,
        rules.isEmpty()
            ? List.of("No client is admitted, because there is no export rule.")
            : rules.stream().flatMap(rule -> RuleText.describe(rule).stream()).toList(),
        names);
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

  /** Has the hosts' addresses looked up again if that is due, whether or not they call. */
  public void refreshHosts() {
    hostsOf(rules.stream()).forEach(names::addressesOf);
  }

  /** Tells whether a file's rule depends on where in its volume it lies. */
  public boolean divides(ExportPath volume) {
    return !divided.isEmpty() && divided.contains(volume);
  }

  /**
   * Tells whether calls from one origin may do all that those from another may. If so, it gains
   * nothing by passing for the other. It does not wait, and denies that while a name is unknown.
   */
  public boolean covers(Origin origin, Origin other) {
    try {
      return origin.equals(other)
          || (mentions(origin.address(), rule -> true, false)
              && coversOn(ExportPath.EVERY_VOLUME, origin, other)
              && rules.stream()
                  .map(Rule::path)
                  .distinct()
                  .allMatch(path -> coversOn(path, origin, other)));
    } catch (WouldBlock | FsException e) {
      return false;
    }
  }

  private boolean coversOn(ExportPath path, Origin origin, Origin other) {
    Rule theirs = find(other.address(), path, false).orElse(null);
    return theirs == null
        || find(origin.address(), path, false)
            .filter(own -> own.options().covers(origin, theirs.options(), other))
            .isPresent();
  }

  /** Tells whether any of some rules is for a client. It asks for the client's name last. */
  boolean mentions(InetAddress client, Predicate<Rule> some, boolean mayBlock) {
    return first(client, some.and(rule -> !(rule.clients() instanceof Clients.Wildcard)), mayBlock)
            .isPresent()
        || firstOrBusy(client, some, mayBlock).isPresent();
  }

  /**
   * Tells whether the rule for some volume, existing or not, accepts a call from that port. A call
   * that shows no key gains nothing by the rule for keys.
   */
  boolean admitsPortAnywhere(Origin origin, Flavor flavor, boolean mayBlock) {
    return all(origin.address(), rule -> !rule.path().equals(ExportPath.KEYS), mayBlock)
        .flatMap(rule -> find(origin.address(), rule.path(), mayBlock).stream())
        .anyMatch(rule -> rule.options().admitsPort(origin, flavor));
  }

  /**
   * Returns the rule that applies to a client at a path. For "/", that is at a volume which none
   * names.
   */
  Optional<Rule> find(InetAddress client, ExportPath path, boolean mayBlock) {
    return firstOrBusy(client, rule -> rule.path().includes(path), mayBlock);
  }

  /**
   * Returns the first of some rules that is for a client.
   *
   * @throws FsException BUSY if there is none, but may be once a host has been looked up
   */
  Optional<Rule> firstOrBusy(InetAddress client, Predicate<Rule> some, boolean mayBlock) {
    Optional<Rule> found = first(client, some, mayBlock);
    if (found.isEmpty() && hostsOf(rules.stream().filter(some)).anyMatch(names::isPending)) {
      throw new FsException(Wait.Kind.HOST_NAME);
    }
    return found;
  }

  /**
   * Returns those of some rules that are for a client, in their order of precedence. Those that
   * need a name which has not come in time are left out, so that the others can be used.
   */
  Stream<Rule> all(InetAddress client, Predicate<Rule> some, boolean mayBlock) {
    return rules.stream()
        .filter(some)
        .filter(
            rule -> {
              try {
                return rule.clients().contains(client, names, mayBlock);
              } catch (FsException e) {
                return false;
              }
            });
  }

  private Optional<Rule> first(InetAddress client, Predicate<Rule> some, boolean mayBlock) {
    for (Rule rule : rules) {
      if (some.test(rule) && rule.clients().contains(client, names, mayBlock)) {
        return Optional.of(rule);
      }
    }
    return Optional.empty();
  }

  private static Stream<String> hostsOf(Stream<Rule> some) {
    return some.flatMap(
        rule ->
            rule.clients() instanceof Clients.Host host ? Stream.of(host.name()) : Stream.empty());
  }
}
