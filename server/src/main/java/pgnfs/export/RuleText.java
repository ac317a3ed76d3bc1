package pgnfs.export;

import com.google.common.base.Joiner;
import com.google.common.collect.LinkedListMultimap;
import com.google.common.collect.ListMultimap;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import pgnfs.access.identity.Flavor;
import pgnfs.access.identity.Origin;
import pgnfs.fs.Caller;

/** Says in sentences whom a rule trusts. */
final class RuleText {
  private RuleText() {}

  /** Flavors that are believed alike and have equal rights share a sentence. */
  private record Group(boolean isKerberos, Rights rights) {}

  static List<String> describe(Rule rule) {
    ListMultimap<Group, Flavor> groups = LinkedListMultimap.create();
    rule.options()
        .flavors()
        .forEach((flavor, rights) -> groups.put(new Group(flavor.isKerberos(), rights), flavor));
    List<String> sentences = new ArrayList<>();
    groups.keySet().forEach(group -> sentences.add(sentence(rule, group, groups.get(group))));
    if (rule.options().insecureLocks()) {
      sentences.add("They may take NFSv3 locks there with no Kerberos and no TLS, as any user.");
    }
    if (rule.options().isRoot() && rule.path().depth() > 0) {
      sentences.add("On NFSv4 they mount that as HOST:/, and their paths start there.");
    }
    return sentences;
  }

  private static String sentence(Rule rule, Group group, List<Flavor> flavors) {
    Options options = rule.options();
    boolean needsPrivilege = options.secure() && !group.isKerberos();
    return "%s may %s %s%s%s%s, %s."
        .formatted(
            rule.clients().describe(needsPrivilege),
            group.rights().readOnly() ? "read" : "read and write",
            rule.path().describe(),
            group.isKerberos() ? " with " + Joiner.on(" or ").join(flavors) : "",
            channels(options.channels()),
            needsPrivilege && !rule.clients().isLoopback() ? " from a port below 1024" : "",
            identity(options.anonymous(), group, flavors));
  }

  private static String channels(Set<Origin.Channel> channels) {
    if (channels.contains(Origin.Channel.NONE)) {
      return "";
    }
    return channels.contains(Origin.Channel.TLS) ? " over TLS" : " over TLS with a certificate";
  }

  private static String identity(Caller anonymous, Group group, List<Flavor> flavors) {
    String nobody =
        Integer.toUnsignedString(anonymous.uid()) + ":" + Integer.toUnsignedString(anonymous.gid());
    if (group.rights().allSquash() || flavors.equals(List.of(Flavor.NONE))) {
      return "always as the user " + nobody;
    }
    String who = group.isKerberos() ? "as the user of a ticket" : "as any user";
    return who
        + (group.rights().rootSquash() ? " but root, who becomes " + nobody : ", root included");
  }
}
