package pgnfs.transfer;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import pgnfs.base.Bytes;

/**
 * Works out the widest mode that can stand in for a POSIX access ACL. The group bits of such a file
 * show the list's mask and not the group's rights, and an entry may give somebody less than the
 * group or others get.
 */
final class PosixAcl {
  /** The attribute as which Linux shows it: a version, and for each entry a tag, bits and an id. */
  static final Bytes ATTRIBUTE = Bytes.utf8("system.posix_acl_access");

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
          "(u|user|g|group|m|mask|o|other):(?:([^:]*):)?([-rwx]{1,3})(:\\d+)?\\s*(#.*)?");

  private int group = 7;
  private int others = 7;
  private int mask = 7;
  private boolean hasNames;

  private PosixAcl() {}

  /** Returns the bits that a file with this attribute may keep. */
  static int limitOfAttribute(Bytes value) {
    ByteBuffer in = value.asBuffer().order(ByteOrder.LITTLE_ENDIAN);
    if (in.remaining() % ENTRY_BYTES != Integer.BYTES || in.getInt() != VERSION) {
      return SafeMode.PRIVATE;
    }
    var acl = new PosixAcl();
    while (in.hasRemaining()) {
      acl.add(in.getShort(), in.getShort());
      in.getInt();
    }
    return acl.limit();
  }

  /** Does the same for the text in an archive, whose entries are like {@code user:ann:rw-}. */
  static int limitOfText(String text) {
    var acl = new PosixAcl();
    for (String line : SafeMode.ENTRIES.split(text)) {
      Matcher entry = ENTRY.matcher(line);
      if (!entry.matches()) {
        return SafeMode.PRIVATE;
      }
      boolean isNamed = entry.group(2) != null && !entry.group(2).isEmpty();
      acl.add(
          switch (line.charAt(0)) {
            case 'u' -> isNamed ? NAMED_USER : OWNER;
            case 'g' -> isNamed ? NAMED_GROUP : GROUP;
            case 'm' -> MASK;
            default -> OTHERS;
          },
          entry.group(3).chars().distinct().map(each -> (1 << "-xwr".indexOf(each)) >> 1).sum());
    }
    return acl.limit();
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

  private void add(int tag, int bits) {
    switch (tag) {
      case OWNER -> {}
      case GROUP -> group &= bits;
      case MASK -> mask &= bits;
      case OTHERS -> others &= bits;
      default -> {
        hasNames = true;
        others &= bits;
        // A named group takes nothing from those who are in the file's group as well.
        group &= tag == NAMED_GROUP ? 7 : bits;
      }
    }
  }

  private int limit() {
    return SafeMode.PRIVATE | (group & mask) << 3 | (hasNames ? others & mask : others);
  }
}
