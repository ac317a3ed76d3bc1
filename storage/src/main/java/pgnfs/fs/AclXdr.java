package pgnfs.fs;

import com.google.common.collect.ImmutableBiMap;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import pgnfs.base.Bytes;
import pgnfs.fs.Ace.Who;

/**
 * An ACL as the array of nfsace4 of RFC 8881 6.2.1, with numbers for users and groups. That is its
 * form on the wire, and also in Linux's attribute {@code system.nfs4_acl} and so in archives.
 */
public final class AclXdr {
  /** Four words, and a name of at most ten digits. */
  private static final int MAX_ENTRY_BYTES = 28;

  public static final int MAX_BYTES = Integer.BYTES + Acl.MAX_ENTRIES * MAX_ENTRY_BYTES;

  /** Far more than any name that is understood, and few enough for a message. */
  private static final int MAX_NAME_BYTES = 255;

  private static final int ALLOW = 0;
  private static final int DENY = 1;
  private static final int IDENTIFIER_GROUP = 0x40;

  /** It means something only in the attribute dacl, and must be cleared elsewhere. */
  private static final int INHERITED = 0x80;

  private static final ImmutableBiMap<Who, String> SPECIAL =
      ImmutableBiMap.of(Who.OWNER, "OWNER@", Who.GROUP, "GROUP@", Who.EVERYONE, "EVERYONE@");

  /** An entry is for neither a number, a known name nor one of the three special identifiers. */
  public static final class UnknownName extends RuntimeException {
    private UnknownName(Bytes name) {
      super(name.toString(), null, false, false);
    }
  }

  private AclXdr() {}

  public static Bytes encode(Acl acl) {
    List<Ace> entries = acl.entries();
    ByteBuffer out = ByteBuffer.allocate(Integer.BYTES + entries.size() * MAX_ENTRY_BYTES);
    out.putInt(entries.size());
    for (Ace entry : entries) {
      Bytes name =
          Bytes.utf8(SPECIAL.getOrDefault(entry.who(), Integer.toUnsignedString(entry.id())));
      out.putInt(entry.allows() ? ALLOW : DENY)
          .putInt(entry.flags() | (entry.who() == Who.NAMED_GROUP ? IDENTIFIER_GROUP : 0))
          .putInt(entry.rights())
          .putInt(name.length());
      name.copyTo(out);
      out.position(out.position() + padding(name.length()));
    }
    return Bytes.wrap(out.array()).slice(0, out.position());
  }

  /** Reads an ACL that gives users and groups by number only. */
  public static Acl decode(ByteBuffer in) {
    return decode(in, OwnerNames.NONE);
  }

  /**
   * Reads an ACL, and leaves what follows it.
   *
   * @throws BufferUnderflowException if it is cut short
   * @throws UnknownName if it has a name that {@code names} does not know
   * @throws FsException if it is too long, or has an entry that is invalid or not supported
   */
  public static Acl decode(ByteBuffer in, OwnerNames names) {
    int count = in.getInt();
    if (Integer.compareUnsigned(count, Acl.MAX_ENTRIES) > 0) {
      throw new FsException(FsError.FILE_TOO_BIG);
    }
    List<Ace> entries = new ArrayList<>(count);
    while (entries.size() < count) {
      entries.add(entry(in.getInt(), in.getInt(), in.getInt(), readName(in), names));
    }
    return new Acl(entries);
  }

  private static Ace entry(int type, int allFlags, int rights, Bytes name, OwnerNames names) {
    if (name.length() > MAX_NAME_BYTES) {
      throw new UnknownName(name.slice(0, MAX_NAME_BYTES));
    }
    if (type != ALLOW && type != DENY) {
      throw new FsException(FsError.NOT_SUPPORTED);
    }
    int flags = allFlags & ~(IDENTIFIER_GROUP | INHERITED);
    Who special = SPECIAL.inverse().get(name.toString());
    if (special != null) {
      return new Ace(type == ALLOW, special, 0, flags, rights);
    }
    Who named = (allFlags & IDENTIFIER_GROUP) == 0 ? Who.NAMED_USER : Who.NAMED_GROUP;
    int id = names.idOf(name, named == Who.NAMED_GROUP).orElseThrow(() -> new UnknownName(name));
    return new Ace(type == ALLOW, named, id, flags, rights);
  }

  /** Reads an entry's name, whatever it says. */
  public static Bytes readName(ByteBuffer in) {
    int length = in.getInt();
    if (length < 0 || length > in.remaining()) {
      throw new BufferUnderflowException();
    }
    byte[] padded = new byte[length + padding(length)];
    in.get(padded);
    return Bytes.wrap(padded).slice(0, length);
  }

  private static int padding(int length) {
    return -length & 3;
  }
}
