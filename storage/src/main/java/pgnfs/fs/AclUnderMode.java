package pgnfs.fs;

import java.util.ArrayList;
import java.util.List;
import pgnfs.fs.Ace.Who;

/**
 * Rewrites an ACL so that it agrees with a mode (RFC 8881 6.4.1.1).
 *
 * <p>The owner's entries come first, so that the mode alone decides for the owner. Named users and
 * groups follow in their order, cut to the limit. The group and everyone come last, so that no
 * denial of a name is lost. What a directory hands down is left as it was, which may take splitting
 * an entry in two.
 */
final class AclUnderMode {
  private static final int IN_MODE = Rights.ofMode(7);

  private final Acl source;
  private final int mode;
  private final int limit;
  private final int group;
  private final List<Ace> result = new ArrayList<>();

  /** What the source's entries have denied so far. */
  private int deniedToGroup;

  private int deniedToEveryone;

  AclUnderMode(Acl source, int mode, int limit) {
    this.source = source;
    this.mode = mode;
    this.limit = limit;
    group = rightsOf(Who.GROUP, mode >> 3);
  }

  Acl build() {
    source.entries().forEach(this::carryOver);
    int others = rightsOf(Who.EVERYONE, mode);
    add(false, Who.GROUP, others & ~group & ~deniedToGroup);
    add(true, Who.GROUP, group);
    add(true, Who.EVERYONE, others);
    // A denial to delete says more than silence does.
    add(false, Who.EVERYONE, deniedToEveryone & ~others & ~IN_MODE);

    var rest = new Acl(result);
    result.clear();
    int owner = rightsOf(Who.OWNER, mode >> 6) | Rights.OWNERS_OWN;
    int beyondMode = rest.allowedToAny() & ~Rights.atMost(mode >> 6);
    add(true, Who.OWNER, owner);
    add(false, Who.OWNER, (beyondMode | (source.judge(Who.OWNER).denied() & ~IN_MODE)) & ~owner);
    result.addAll(rest.entries());
    return new Acl(result);
  }

  /** Rights that a mode cannot express stay, as far as its bits let them. */
  private int rightsOf(Who who, int bits) {
    return Rights.ofMode(bits)
        | Rights.PUBLIC
        | (source.judge(who).allowed() & Rights.atMost(bits));
  }

  private void carryOver(Ace entry) {
    // Everyone's denials move to the end, so what they forestalled must not be allowed before.
    int rights =
        entry.allows() ? entry.rights() & Rights.atMost(limit) & ~deniedToEveryone : entry.rights();
    if (!entry.applies() || (entry.who().isNamed() && rights == entry.rights())) {
      result.add(entry);
      return;
    }
    if (entry.isInheritable()) {
      result.add(entry.with(entry.flags() | Ace.INHERIT_ONLY, entry.rights()));
    }
    if (entry.who().isNamed()) {
      result.add(entry.with(0, rights));
    } else if (!entry.allows() && entry.who() == Who.GROUP) {
      add(false, Who.GROUP, rights & ~group & ~deniedToGroup);
      deniedToGroup |= rights;
    } else if (!entry.allows() && entry.who() == Who.EVERYONE) {
      deniedToEveryone |= rights;
    }
  }

  private void add(boolean allows, Who who, int rights) {
    if (rights != 0) {
      result.add(new Ace(allows, who, 0, 0, rights));
    }
  }
}
