package pgnfs.transfer;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Strings;
import com.google.common.collect.Streams;
import com.google.common.primitives.Longs;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import pgnfs.base.Bytes;
import pgnfs.fs.Ace;
import pgnfs.fs.Rights;

/**
 * A POSIX access or default ACL. The group bits of a file that has one show its mask and not the
 * group's rights, and an entry may give somebody less than the group or others get.
 */
record PosixAcl(List<Rule> rules) {
  /** The attribute as which Linux shows it: a version, and for each entry a tag, bits and an id. */
  static final Bytes ATTRIBUTE = Bytes.utf8("system.posix_acl_access");

  static final Bytes DEFAULT_ATTRIBUTE = Bytes.utf8("system.posix_acl_default");

  private static final int VERSION = 2;
  private static final int ENTRY_BYTES = 8;
  private static final int OWNER = 0x01;
  private static final int NAMED_USER = 0x02;
  private static final int GROUP = 0x04;
  private static final int NAMED_GROUP = 0x08;
  private static final int MASK = 0x10;
  private static final int OTHERS = 0x20;

  /** star and bsdtar add the id after the rights, and some leave out the empty name. */
  private static final Pattern ENTRY =
      Pattern.compile(
          "(?:d(?:efault)?:)?(u|user|g|group|m|mask|o|other):(?:([^:]*):)?([-rwx]{1,3})(?::(\\d+))?\\s*(#.*)?");

  /** How libacl writes a space or a backslash in a name. */
  private static final Pattern ESCAPE = Pattern.compile("\\\\([0-3][0-7][0-7]|\\\\)");

  /** An entry. The id of a named one is null if its name is not known. */
  record Rule(int tag, int bits, @Nullable Integer id, String name) {
    boolean isNamed() {
      return tag == NAMED_USER || tag == NAMED_GROUP;
    }
  }

  /** Returns null if the value is damaged. */
  static @Nullable PosixAcl ofAttribute(Bytes value) {
    ByteBuffer in = value.asBuffer().order(ByteOrder.LITTLE_ENDIAN);
    if (in.remaining() % ENTRY_BYTES != Integer.BYTES || in.getInt() != VERSION) {
      return null;
    }
    List<Rule> rules = new ArrayList<>();
    while (in.hasRemaining()) {
      rules.add(new Rule(in.getShort(), in.getShort() & 7, in.getInt(), ""));
    }
    boolean isSound =
        rules.stream()
            .allMatch(
                rule -> Integer.bitCount(rule.tag) == 1 && rule.tag > 0 && rule.tag <= OTHERS);
    return isSound ? new PosixAcl(rules) : null;
  }

  /** Does the same for the text in an archive, whose entries are like {@code user:ann:rw-}. */
  static @Nullable PosixAcl ofText(String text, Accounts accounts) {
    List<Rule> rules = new ArrayList<>();
    for (String line : SafeMode.ENTRIES.split(text)) {
      Matcher entry = ENTRY.matcher(line);
      if (!entry.matches()) {
        return null;
      }
      String name = unescape(Strings.nullToEmpty(entry.group(2)));
      int tag =
          switch (entry.group(1).charAt(0)) {
            case 'u' -> name.isEmpty() ? OWNER : NAMED_USER;
            case 'g' -> name.isEmpty() ? GROUP : NAMED_GROUP;
            case 'm' -> MASK;
            default -> OTHERS;
          };
      int bits =
          entry.group(3).chars().distinct().map(each -> (1 << "-xwr".indexOf(each)) >> 1).sum();
      String who = Objects.requireNonNullElse(entry.group(4), name);
      rules.add(
          new Rule(
              tag, bits, who.isEmpty() ? null : idOf(who, tag == NAMED_GROUP, accounts), name));
    }
    return new PosixAcl(rules);
  }

  /** Returns the list of a file that has only a mode. */
  static PosixAcl equalTo(int mode) {
    return requireNonNull(ofAttribute(ofMode(mode)));
  }

  /** Returns the attribute that gives a file this mode and takes its list away, in one step. */
  static Bytes ofMode(int mode) {
    ByteBuffer out =
        ByteBuffer.allocate(Integer.BYTES + 3 * ENTRY_BYTES).order(ByteOrder.LITTLE_ENDIAN);
    out.putInt(VERSION);
    out.putShort((short) OWNER).putShort((short) ((mode >> 6) & 7)).putInt(-1);
    out.putShort((short) GROUP).putShort((short) ((mode >> 3) & 7)).putInt(-1);
    out.putShort((short) OTHERS).putShort((short) (mode & 7)).putInt(-1);
    return Bytes.wrap(out.array());
  }

  /** Returns the widest mode that can stand in for the list without letting anybody do more. */
  int limit() {
    int mask = bitsOf(MASK, 7);
    // A named group takes nothing from those who are in the file's group as well.
    int group = bitsOf(GROUP, 7) & bitsOf(NAMED_USER, 7) & mask;
    int named =
        rules.stream().anyMatch(Rule::isNamed)
            ? bitsOf(NAMED_USER, 7) & bitsOf(NAMED_GROUP, 7) & mask
            : 7;
    return SafeMode.PRIVATE | group << 3 | (bitsOf(OTHERS, 7) & named);
  }

  /** Tells whether it says no more than a mode can. */
  boolean isMinimal() {
    return rules.stream().noneMatch(rule -> rule.isNamed() || rule.tag == MASK);
  }

  /** Returns a user or group for which there is no number. */
  Optional<String> unknownName() {
    return rules.stream()
        .filter(rule -> rule.isNamed() && rule.id == null)
        .map(Rule::name)
        .findFirst();
  }

  /**
   * Returns NFSv4 entries that grant the same. In POSIX the first class that matches a user decides
   * on all rights, and here each right goes on to later entries. So each class is followed by a
   * denial of what those allow. All groups are one class.
   *
   * @param mode has the bits of a class that the list leaves out
   */
  List<Ace> entries(int mode, int flags) {
    int mask = bitsOf(MASK, 7);
    // Linux does not look at a list whose mask is empty.
    List<Rule> named = mask == 0 ? List.of() : rules.stream().filter(Rule::isNamed).toList();
    List<Ace> users = new ArrayList<>();
    List<Ace> groups =
        new ArrayList<>(List.of(allow(Ace.Who.GROUP, 0, flags, bitsOf(GROUP, mode >> 3) & mask)));
    for (Rule rule : named) {
      boolean isUser = rule.tag == NAMED_USER;
      (isUser ? users : groups)
          .add(
              allow(
                  isUser ? Ace.Who.NAMED_USER : Ace.Who.NAMED_GROUP,
                  requireNonNull(rule.id),
                  flags,
                  rule.bits & mask));
    }
    List<Ace> entries = List.of(allow(Ace.Who.EVERYONE, 0, flags, bitsOf(OTHERS, mode)));
    entries = ahead(users, ahead(groups, entries));
    return ahead(List.of(allow(Ace.Who.OWNER, 0, flags, bitsOf(OWNER, mode >> 6))), entries);
  }

  /**
   * Puts the entries of a class ahead of others, with the denials that keep its users from those.
   */
  private static List<Ace> ahead(List<Ace> first, List<Ace> rest) {
    int later =
        rest.stream()
            .filter(Ace::allows)
            .mapToInt(Ace::rights)
            .reduce(0, (one, other) -> one | other);
    Stream<Ace> denials =
        first.stream()
            .map(
                each -> new Ace(false, each.who(), each.id(), each.flags(), later & ~each.rights()))
            .filter(each -> each.rights() != 0);
    return Streams.concat(first.stream(), denials, rest.stream()).toList();
  }

  private static Ace allow(Ace.Who who, int id, int flags, int bits) {
    return new Ace(
        true,
        who,
        id,
        flags,
        Rights.ofMode(bits) | Rights.READ_ATTRIBUTES | Rights.READ_ACL | Rights.SYNCHRONIZE);
  }

  /** Returns the bits that all entries with a tag have. */
  private int bitsOf(int tag, int otherwise) {
    return rules.stream()
        .filter(rule -> rule.tag == tag)
        .mapToInt(Rule::bits)
        .reduce((one, other) -> one & other)
        .orElse(otherwise & 7);
  }

  private static @Nullable Integer idOf(String who, boolean isGroup, Accounts accounts) {
    Long number = Longs.tryParse(who);
    if (number == null) {
      return accounts.idOf(who, isGroup).orElse(null);
    }
    return number >>> Integer.SIZE == 0 ? number.intValue() : null;
  }

  private static String unescape(String name) {
    return ESCAPE
        .matcher(name)
        .replaceAll(
            escape ->
                Matcher.quoteReplacement(
                    escape.group(1).length() == 1
                        ? "\\"
                        : Character.toString(Integer.parseInt(escape.group(1), 8))));
  }
}
