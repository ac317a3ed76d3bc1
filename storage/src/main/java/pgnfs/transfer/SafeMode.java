package pgnfs.transfer;

import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.List;
import pgnfs.base.Bytes;
import pgnfs.fs.Ace;
import pgnfs.fs.Ace.Who;
import pgnfs.fs.Acl;
import pgnfs.fs.AclXdr;
import pgnfs.fs.FileType;
import pgnfs.fs.Rights;

/**
 * Works out the widest mode that can stand in for an NFSv4 ACL without letting anybody do more.
 * Whoever an entry names may or may not be in the file's group, so a denial counts against both the
 * group and others. The owner's bits always stay, since an owner can change them.
 */
final class SafeMode {
  /** The bits of a mode that give nothing to anybody but the owner. */
  static final int PRIVATE = 07700;

  /** In the text form, each letter is at the place of its bit in {@link Rights}. */
  private static final String LETTERS = "rwpRWxD";

  /** Parts the entries in the text of an ACL of either kind. */
  static final Splitter ENTRIES =
      Splitter.on(CharMatcher.anyOf(",\n")).trimResults().omitEmptyStrings();

  private final FileType type;
  private final Users group = new Users();
  private final Users others = new Users();
  private boolean isEmpty = true;

  private SafeMode(FileType type) {
    this.type = type;
  }

  /** Returns the mode for a place where the member's ACL is not in force. */
  static int of(Member member) {
    Acl acl = member.acl();
    return acl == null ? member.mode() : member.mode() & limitOf(acl, member.type());
  }

  /** Returns what is safe of a mode once the file belongs to another group. */
  static int inOtherGroup(int mode) {
    int common = mode & (mode >> 3) & 7;
    return (mode & PRIVATE) | common << 3 | common;
  }

  /** Returns the bits that a file may keep. */
  static int limitOf(Acl acl, FileType type) {
    var safe = new SafeMode(type);
    acl.entries().stream()
        .filter(Ace::applies)
        .forEach(entry -> safe.add(entry.allows(), entry.who(), entry.rights()));
    return safe.limit();
  }

  /** Reads even a list that a volume would refuse, such as one with names or audit entries. */
  static int limitOfXdr(Bytes list, FileType type) {
    var safe = new SafeMode(type);
    ByteBuffer in = list.asBuffer();
    try {
      for (int left = in.getInt(); left != 0; left--) {
        int kind = in.getInt();
        int flags = in.getInt();
        int rights = in.getInt();
        String name = AclXdr.readName(in).toString();
        // The kinds after ALLOW and DENY only record accesses.
        if (kind >>> 1 == 0 && (flags & Ace.INHERIT_ONLY) == 0) {
          safe.add(kind == 0, who(name, "OWNER@", "GROUP@", "EVERYONE@"), rights);
        }
      }
    } catch (BufferUnderflowException e) {
      return PRIVATE;
    }
    return in.hasRemaining() ? PRIVATE : safe.limit();
  }

  /** Reads the form of star and bsdtar, whose entries are like {@code user:ann:rw::deny:1001}. */
  static int limitOfText(String list, FileType type) {
    var safe = new SafeMode(type);
    for (String entry : ENTRIES.split(list)) {
      List<String> fields = Splitter.on(':').splitToList(entry);
      Who who = who(fields.get(0), "owner@", "group@", "everyone@");
      int at = who.isNamed() ? 2 : 1;
      if (fields.size() < at + 3
          || !fields.get(at).matches("[-rwxpdDaARWcCos]*")
          || !fields.get(at + 2).matches("allow|deny|audit|alarm")) {
        return PRIVATE;
      }
      int rights = 0;
      for (int bit = 0; bit < LETTERS.length(); bit++) {
        rights |= fields.get(at).indexOf(LETTERS.charAt(bit)) < 0 ? 0 : 1 << bit;
      }
      String kind = fields.get(at + 2);
      if (kind.matches("allow|deny") && !fields.get(at + 1).contains("i")) {
        safe.add(kind.equals("allow"), who, rights);
      }
    }
    return safe.limit();
  }

  private static Who who(String name, String owner, String group, String everyone) {
    if (name.equals(owner)) {
      return Who.OWNER;
    }
    return name.equals(group) ? Who.GROUP : name.equals(everyone) ? Who.EVERYONE : Who.NAMED_USER;
  }

  private void add(boolean allows, Who who, int rights) {
    isEmpty = false;
    if (who == Who.OWNER || (allows && who.isNamed())) {
      return;
    }
    group.add(allows, rights);
    if (who != Who.GROUP) {
      others.add(allows, rights);
    }
  }

  private int limit() {
    // Some servers show an empty list for every file.
    return PRIVATE | (isEmpty ? 077 : group.bits() << 3 | others.bits());
  }

  /** The rights that all users of a class have, and those that some of them are denied. */
  private final class Users {
    private int allowed;
    private int denied;

    void add(boolean allows, int rights) {
      if (allows) {
        allowed |= rights & ~denied;
      } else {
        denied |= rights & ~allowed;
      }
    }

    int bits() {
      int removal = type == FileType.DIRECTORY ? Rights.DELETE_CHILD : 0;
      return (has(Rights.READ, Rights.READ_XATTRS) ? 4 : 0)
          | (has(Rights.WRITE | Rights.APPEND, Rights.WRITE_XATTRS | removal) ? 2 : 0)
          | (has(Rights.EXECUTE, 0) ? 1 : 0);
    }

    /** A bit of a mode also grants rights that a list need not mention, but may deny. */
    private boolean has(int needed, int implied) {
      return (allowed & needed) == needed && (denied & implied) == 0;
    }
  }
}
