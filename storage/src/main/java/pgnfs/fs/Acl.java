package pgnfs.fs;

import java.util.List;
import java.util.function.Predicate;
import pgnfs.fs.Ace.Who;

/**
 * An access control list as in RFC 8881 6.2.1. For each right, the first entry that matches the
 * caller and mentions the right decides.
 */
public record Acl(List<Ace> entries) {
  /**
   * The most entries that apply to named users and groups, and the most that are inheritable. They
   * are counted apart because a mode may split an entry that is both, and the result must fit too.
   */
  public static final int MAX_OF_A_KIND = 128;

  /** Leaves room beside those for the entries that a mode adds. */
  public static final int MAX_ENTRIES = 320;

  public static final Acl EMPTY = new Acl(List.of());

  /** The rights that entries allow, and those that they deny. The others are in neither. */
  public record Verdict(int allowed, int denied) {}

  public Acl {
    entries = List.copyOf(entries);
    if (entries.size() > MAX_OF_A_KIND && isTooLong(entries)) {
      throw new FsException(FsError.FILE_TOO_BIG);
    }
  }

  /** Returns the list that grants what a mode does. */
  public static Acl ofMode(int mode) {
    return EMPTY.withMode(mode, 0);
  }

  /** Tells whether this is the list of some mode, and so need not be kept beside that. */
  public boolean isMode() {
    return equals(ofMode(mode()));
  }

  /**
   * Tells whether a file with just the list's mode would grant otherwise. That is not so for the
   * lists that other servers show for a mode, though they are not the same as ours.
   */
  public boolean addsToMode() {
    return entries.stream().anyMatch(each -> each.who().isNamed() || each.isInheritable())
        || addsToMode(Who.OWNER, Rights.OWNERS_OWN)
        || addsToMode(Who.GROUP, 0)
        || addsToMode(Who.EVERYONE, 0);
  }

  private boolean addsToMode(Who who, int anyway) {
    Verdict verdict = judge(who);
    int granted = Rights.ofMode(Rights.toMode(verdict.allowed()));
    granted |= (granted & Rights.WRITE) == 0 ? 0 : Rights.DELETE_CHILD;
    return (verdict.allowed() & ~(granted | anyway | Rights.PUBLIC)) != 0
        || (verdict.denied() & (granted | Rights.DELETE)) != 0;
  }

  public Verdict judge(Caller caller, Attributes file) {
    return judge(entry -> entry.matches(caller, file));
  }

  /** Returns the nine bits of a mode that the list stands for (RFC 8881 6.3.2). */
  public int mode() {
    return mode(0);
  }

  /** Like {@link #mode()}, but a right that no entry mentions is as in another mode. */
  public int mode(int otherwise) {
    return bits(Who.OWNER, otherwise >> 6) << 6
        | bits(Who.GROUP, otherwise >> 3) << 3
        | bits(Who.EVERYONE, otherwise);
  }

  /**
   * Returns the list as a mode leaves it (RFC 8881 6.4.1.1).
   *
   * @param limit three bits that bound named users and groups: for chmod, those of the group
   */
  public Acl withMode(int mode, int limit) {
    return new AclUnderMode(this, mode, limit).build();
  }

  /** Returns the list with no entry allowing more here than three bits of a mode do. */
  public Acl cutTo(int limit) {
    int most = Rights.atMost(limit);
    return new Acl(
        entries.stream()
            .map(
                each ->
                    each.allows() && each.applies()
                        ? each.with(each.flags(), each.rights() & most)
                        : each)
            .toList());
  }

  public boolean namesOwner() {
    return entries.stream().anyMatch(each -> each.applies() && each.who() == Who.OWNER);
  }

  /** Returns the entries that a new file gets in a directory with this list. */
  public Acl inheritedBy(FileType type) {
    return new Acl(entries.stream().flatMap(entry -> entry.inheritedBy(type).stream()).toList());
  }

  /** Returns every right that is allowed to somebody. */
  public int allowedToAny() {
    int rights = 0;
    for (Ace entry : entries) {
      rights |= entry.applies() && entry.allows() ? entry.rights() : 0;
    }
    return rights;
  }

  /** Refuses a list that a type of file cannot have (RFC 8881 6.2.1.4.1). */
  public void requireFits(FileType type) {
    boolean hasFlags = entries.stream().anyMatch(each -> each.flags() != 0);
    if ((type == FileType.SYMLINK && !isMode()) || (type != FileType.DIRECTORY && hasFlags)) {
      throw new FsException(FsError.NOT_SUPPORTED);
    }
  }

  /** Judges somebody whom only this identifier and EVERYONE@ match. */
  Verdict judge(Who who) {
    return judge(entry -> entry.who() == who || entry.who() == Who.EVERYONE);
  }

  private Verdict judge(Predicate<Ace> matches) {
    int allowed = 0;
    int denied = 0;
    for (Ace entry : entries) {
      if (entry.applies() && matches.test(entry)) {
        if (entry.allows()) {
          allowed |= entry.rights() & ~denied;
        } else {
          denied |= entry.rights() & ~allowed;
        }
      }
    }
    return new Verdict(allowed, denied);
  }

  private int bits(Who who, int otherwise) {
    Verdict verdict = judge(who);
    return Rights.toMode(verdict.allowed() | (Rights.ofMode(otherwise) & ~verdict.denied()));
  }

  private static boolean isTooLong(List<Ace> entries) {
    return entries.size() > MAX_ENTRIES
        || entries.stream().filter(Ace::isInheritable).count() > MAX_OF_A_KIND
        || entries.stream().filter(each -> each.applies() && each.who().isNamed()).count()
            > MAX_OF_A_KIND;
  }
}
