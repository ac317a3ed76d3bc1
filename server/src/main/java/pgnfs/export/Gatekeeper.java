package pgnfs.export;

import java.net.InetAddress;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;
import pgnfs.access.identity.Credential;
import pgnfs.access.identity.Flavor;
import pgnfs.access.identity.Origin;
import pgnfs.fs.Name;
import pgnfs.fs.VolumeName;

/**
 * Applies the export rules in force to a call, and reports each refusal. While a host's name is
 * being looked up, any method may fail as storage does when it would have to wait.
 */
public record Gatekeeper(Supplier<Exports> exports, Refusals refusals, boolean mayBlock) {
  /** Hears of each refusal, perhaps on an I/O thread. */
  public interface Refusals {
    /**
     * The path is "/" if the client has named none. It may be a claim's if the client may use keys.
     */
    void refused(InetAddress client, ExportPath path, DenialReason denial, boolean mayBeClaim);
  }

  public Gatekeeper(Supplier<Exports> exports) {
    this(exports, (client, path, denial, mayBeClaim) -> {});
  }

  public Gatekeeper(Supplier<Exports> exports, Refusals refusals) {
    this(exports, refusals, true);
  }

  public Gatekeeper nonBlocking() {
    return new Gatekeeper(exports, refusals, false);
  }

  /** Returns the rules in force, which are another object after each reload. */
  public Exports rules() {
    return exports.get();
  }

  /** Refuses a call that may not enter a volume of that name, whether or not one exists. */
  public Optional<Grant> admit(Origin origin, Credential credential, VolumeName volume) {
    ExportPath path = ExportPath.of(volume);
    Optional<Verdict> verdict = judgeDirectory(origin, credential, path);
    DenialReason denial = verdict.isEmpty() ? DenialReason.RULE : verdict.get().denial();
    if (denial != null) {
      noteRefusal(origin, path, denial);
      return Optional.empty();
    }
    return verdict.map(Verdict::grant);
  }

  /**
   * Returns empty if the client has no rule for the path. What a call lacks may be a step in a
   * negotiation, so the caller decides whether that is {@linkplain #noteRefusal a refusal}.
   */
  public Optional<Verdict> judge(Origin origin, Credential credential, ExportPath path) {
    return judge(origin, path, options -> options.judge(origin, credential));
  }

  /** Like {@link #judge}, for a lock on NFSv3, which clients send with no Kerberos and no TLS. */
  public Optional<Verdict> judgeLock(Origin origin, Credential credential, ExportPath path) {
    return judge(origin, path, options -> options.judgeLock(origin, credential));
  }

  /**
   * Like {@link #judge}, for a live directory, which may be a {@linkplain Scope#isPassage passage}.
   */
  public Optional<Verdict> judgeDirectory(Origin origin, Credential credential, ExportPath path) {
    // One set of rules answers for both, so that a reload cannot leave a gap.
    Exports rules = rules();
    var fixed = new Gatekeeper(() -> rules, refusals, mayBlock);
    return fixed.judge(origin, credential, path).or(() -> fixed.passage(origin, credential, path));
  }

  /** Tells whether a client has a rule at a path, which is then so for all that lies below. */
  public boolean hasRule(InetAddress client, ExportPath path) {
    return rules().all(client, rule -> rule.path().includes(path), mayBlock).findAny().isPresent();
  }

  /** Tells whether a client has a rule for a volume, or for a directory in it. */
  public boolean leadsInto(InetAddress client, ExportPath volume) {
    return rules()
        .mentions(
            client, rule -> rule.path().includes(volume) || volume.includes(rule.path()), mayBlock);
  }

  /**
   * Returns the export that is NFSv4's root for a client, unless that is the one above the volumes.
   */
  public Optional<ExportPath> rootFor(InetAddress client) {
    return rules()
        .firstOrBusy(client, rule -> rule.options().isRoot(), mayBlock)
        .map(Rule::path)
        .filter(path -> path.depth() > 0);
  }

  /** Returns the flavors that the client may use on some volume. */
  public Stream<Flavor> flavorsFor(InetAddress client) {
    return flavorsOf(rules().all(client, rule -> true, mayBlock));
  }

  /** Counts and logs a call that is refused for what it lacks. */
  public void noteRefusal(Origin origin, ExportPath path, DenialReason denial) {
    boolean mayBeClaim = rules().find(origin.address(), ExportPath.KEYS, mayBlock).isPresent();
    refusals.refused(origin.address(), path, denial, mayBeClaim);
  }

  /** Refuses a client that no rule admits, to whichever volume. */
  public boolean admitsAnywhere(InetAddress client) {
    boolean admitted = rules().mentions(client, rule -> true, mayBlock);
    if (!admitted) {
      refusals.refused(client, ExportPath.EVERY_VOLUME, DenialReason.RULE, false);
    }
    return admitted;
  }

  /** Refuses a call that names no volume, unless some rule admits both its address and its port. */
  public boolean admitsPortAnywhere(Origin origin, Credential credential) {
    if (!admitsAnywhere(origin.address())) {
      return false;
    }
    boolean admitted = rules().admitsPortAnywhere(origin, credential.flavor(), mayBlock);
    if (!admitted) {
      refusals.refused(origin.address(), ExportPath.EVERY_VOLUME, DenialReason.PORT, false);
    }
    return admitted;
  }

  /**
   * Returns what a client may mount of a volume, each with the address, network or name that admits
   * it. Refuses nobody.
   */
  public Map<ExportPath, String> exportsOf(InetAddress client, VolumeName volume) {
    ExportPath top = ExportPath.of(volume);
    Map<ExportPath, String> found = new LinkedHashMap<>();
    Stream.concat(
            rules().all(client, rule -> rule.path().includes(top), mayBlock).limit(1),
            rules().all(client, below(top), mayBlock))
        .forEach(rule -> found.putIfAbsent(within(top, rule), rule.clients().toString()));
    return found;
  }

  private Optional<Verdict> judge(
      Origin origin, ExportPath path, Function<Options, Verdict> judge) {
    Exports rules = rules();
    Optional<Rule> found = rules.find(origin.address(), path, mayBlock);
    if (found.isEmpty()) {
      return Optional.empty();
    }
    Verdict verdict = judge.apply(found.get().options());
    ExportPath top = path.depth() > 1 ? path.prefix(1) : path;
    return Optional.of(
        rules.divides(top)
            ? verdict.within(new Scope(within(top, found.get()), false, List.of()))
            : verdict);
  }

  /**
   * A passage takes every flavor, as the directory above the volumes does, but not every
   * connection.
   */
  private Optional<Verdict> passage(Origin origin, Credential credential, ExportPath path) {
    if (!rules().mentions(origin.address(), below(path), mayBlock)) {
      return Optional.empty();
    }
    List<Rule> beyond = rules().all(origin.address(), below(path), mayBlock).toList();
    List<Name> onward =
        beyond.stream()
            .map(rule -> rule.path().names().get(path.depth()))
            .distinct()
            .sorted()
            .toList();
    List<Flavor> flavors = flavorsOf(beyond.stream()).distinct().toList();
    return beyond.stream()
        .map(
            rule -> {
              DenialReason denial = rule.options().denial(origin, credential.flavor());
              return new Verdict(
                  denial == DenialReason.FLAVOR ? null : denial,
                  new Grant(rule.options().anonymous(), true),
                  flavors,
                  new Scope(path, false, onward));
            })
        .min(Comparator.comparing(verdict -> verdict.denial() != null));
  }

  private static Predicate<Rule> below(ExportPath path) {
    return rule -> rule.path().depth() > path.depth() && path.includes(rule.path());
  }

  private static ExportPath within(ExportPath volume, Rule rule) {
    return rule.path().depth() == 0 ? volume : rule.path();
  }

  private static Stream<Flavor> flavorsOf(Stream<Rule> rules) {
    return rules.flatMap(rule -> rule.options().flavors().keySet().stream());
  }
}
