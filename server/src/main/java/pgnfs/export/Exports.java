package pgnfs.export;

import java.net.InetAddress;
import java.util.List;
import java.util.Optional;
import pgnfs.fs.VolumeName;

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
            "Every local user may read and write every volume, as any user, root included.",
            "No other machine is admitted."));
  }

  /**
   * Reads rules. Sources that hold none admit nobody.
   *
   * @throws ExportsException at the first mistake
   */
  public static Exports parse(List<Source> sources) {
    List<Rule> rules = ExportsParser.parse(sources);
    return new Exports(
        rules,
        rules.isEmpty()
            ? List.of("No client is admitted, because there is no export rule.")
            : rules.stream().map(Rule::describe).toList());
  }

  /** Returns sentences that say who is trusted. */
  public List<String> describe() {
    return description;
  }

  boolean mentions(InetAddress client) {
    byte[] address = client.getAddress();
    return rules.stream().anyMatch(rule -> rule.clients().contains(address));
  }

  Optional<Rule> find(InetAddress client, VolumeName volume) {
    // Java presents an IPv4-mapped peer of a dual-stack socket as an IPv4 address.
    byte[] address = client.getAddress();
    for (Rule rule : rules) {
      if (rule.matches(address, volume)) {
        return Optional.of(rule);
      }
    }
    return Optional.empty();
  }
}
