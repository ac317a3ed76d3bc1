package pgnfs.cache;

import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import pgnfs.base.Bytes;
import pgnfs.base.Nanos;
import pgnfs.fs.Attributes;
import pgnfs.fs.Device;
import pgnfs.fs.FileType;
import pgnfs.fs.InodeId;
import pgnfs.model.Inode;

/**
 * The form of an inode in the cache, which takes about 40 bytes and its name where the objects take
 * 300. A number has seven bits to a byte, and times are distances from the ctime. It is never
 * stored.
 */
final class PackedInode {
  private static final List<FileType> TYPES = List.of(FileType.values());

  /** Ten bytes for each number. */
  private static final int MAX_BYTES_BEFORE_NAME = 200;

  private final byte[] bytes;
  private int at;

  private PackedInode(byte[] bytes, int at) {
    this.bytes = bytes;
    this.at = at;
  }

  /** A link's target may be long, and an ACL is costly to derive again. */
  static boolean suits(Inode inode) {
    return inode.acl() == null && inode.target().isEmpty();
  }

  /** Leaves out the inode's number. */
  static byte[] pack(Inode inode) {
    Attributes file = inode.attributes();
    long ctime = Nanos.of(file.ctime());
    Long verifier = inode.verifier();
    var out = new PackedInode(new byte[MAX_BYTES_BEFORE_NAME + inode.name().length()], 0);
    out.put(ctime).put(file.id().generation()).put(TYPES.indexOf(file.type())).put(file.mode());
    out.put(file.links()).put(file.uid()).put(file.gid()).put(file.size()).put(file.used());
    out.put(file.device().major()).put(file.device().minor());
    out.put(Nanos.of(file.atime()) - ctime).put(Nanos.of(file.mtime()) - ctime);
    out.put(Nanos.of(file.birthTime()) - ctime).put(file.change() - ctime);
    out.put(inode.parent()).put(inode.entries()).put(inode.layout());
    out.put(2L * inode.xattrBytes() + (verifier == null ? 0 : 1));
    if (verifier != null) {
      out.put(verifier);
    }
    inode.name().copyTo(out.bytes, out.at);
    return Arrays.copyOf(out.bytes, out.at + inode.name().length());
  }

  static Inode unpack(long number, byte[] bytes, int from, int to) {
    var in = new PackedInode(bytes, from);
    long nanos = in.next();
    Instant ctime = Nanos.toInstant(nanos);
    var attributes =
        new Attributes(
            new InodeId(number, in.next()),
            TYPES.get((int) in.next()),
            /* mode= */ (int) in.next(),
            /* links= */ (int) in.next(),
            /* uid= */ (int) in.next(),
            /* gid= */ (int) in.next(),
            /* size= */ in.next(),
            /* used= */ in.next(),
            in.nextDevice(),
            /* atime= */ in.nextTime(nanos, ctime),
            /* mtime= */ in.nextTime(nanos, ctime),
            ctime,
            /* birthTime= */ in.nextTime(nanos, ctime),
            /* change= */ nanos + in.next(),
            null);
    long parent = in.next();
    long entries = in.next();
    long layout = in.next();
    long xattrsAndFlag = in.next();
    Long verifier = xattrsAndFlag % 2 == 0 ? null : in.next();
    Bytes name = Bytes.wrap(Arrays.copyOfRange(bytes, in.at, to));
    int xattrBytes = (int) (xattrsAndFlag / 2);
    return new Inode(
        attributes, parent, name, entries, layout, xattrBytes, verifier, Bytes.EMPTY, null);
  }

  /** The sign goes into the lowest bit, so that a small negative number is short too. */
  private PackedInode put(long value) {
    long rest = (value << 1) ^ (value >> 63);
    for (; (rest & ~0x7fL) != 0; rest >>>= 7) {
      bytes[at++] = (byte) (rest | 0x80);
    }
    bytes[at++] = (byte) rest;
    return this;
  }

  private long next() {
    byte last = bytes[at++];
    long bits = last & 0x7f;
    for (int shift = 7; last < 0; shift += 7) {
      last = bytes[at++];
      bits |= (last & 0x7fL) << shift;
    }
    return (bits >>> 1) ^ -(bits & 1);
  }

  private Device nextDevice() {
    int major = (int) next();
    int minor = (int) next();
    return major == 0 && minor == 0 ? Device.NONE : new Device(major, minor);
  }

  private Instant nextTime(long nanos, Instant ctime) {
    long distance = next();
    return distance == 0 ? ctime : Nanos.toInstant(nanos + distance);
  }
}
