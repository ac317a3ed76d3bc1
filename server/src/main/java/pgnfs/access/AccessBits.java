package pgnfs.access;

import pgnfs.fs.Access;
import pgnfs.fs.Attributes;
import pgnfs.fs.FileType;

/**
 * The answer to ACCESS, whose bits are the same in every version (RFC 1813 3.3.4, RFC 8881 18.1,
 * RFC 8276 8.5).
 *
 * @param file its attributes, read together with the rights
 * @param supported the bits that were asked for, and mean something for its type
 * @param granted those of the supported bits that the caller has
 */
public record AccessBits(Attributes file, int supported, int granted) {
  private static final int READ = 0x1;
  private static final int LOOKUP = 0x2;
  private static final int MODIFY = 0x4;
  private static final int EXTEND = 0x8;
  private static final int DELETE = 0x10;
  private static final int EXECUTE = 0x20;
  private static final int READ_AND_LIST_XATTRS = 0x40 | 0x100;
  private static final int WRITE_XATTRS = 0x80;

  /** The bits that only NFSv4.2 has. */
  public static final int XATTRS = READ_AND_LIST_XATTRS | WRITE_XATTRS;

  /** What every client may do in the directory above the volumes. */
  public static final int OF_PSEUDO_ROOT = READ | LOOKUP;

  public static AccessBits of(Target target, int asked) {
    Access access = target.access();
    FileType type = access.file().type();
    int granted = access.read() ? READ : 0;
    granted |= access.execute() ? LOOKUP | EXECUTE : 0;
    granted |= access.readXattrs() ? READ_AND_LIST_XATTRS : 0;
    granted |= access.writeXattrs() && !target.isReadOnly() ? WRITE_XATTRS : 0;
    // What a client writes to a device, a FIFO or a socket never reaches the volume, so a read-only
    // export does not forbid it.
    boolean isStored =
        type == FileType.REGULAR || type == FileType.DIRECTORY || type == FileType.SYMLINK;
    if (!(isStored && target.isReadOnly())) {
      granted |= access.modify() ? MODIFY : 0;
      granted |= access.extend() ? EXTEND : 0;
      granted |= access.delete() ? DELETE : 0;
    }
    int supported = asked & meaningfulFor(type);
    return new AccessBits(access.file(), supported, supported & granted);
  }

  public static int meaningfulFor(FileType type) {
    return READ
        | MODIFY
        | EXTEND
        | XATTRS
        | (type == FileType.DIRECTORY ? LOOKUP | DELETE : EXECUTE);
  }
}
