package pgnfs.nfs4;

import com.google.common.primitives.UnsignedInts;
import com.google.common.primitives.UnsignedLongs;
import java.util.List;
import pgnfs.access.Target;
import pgnfs.base.Bytes;
import pgnfs.fs.FileSystem;
import pgnfs.fs.XattrMode;
import pgnfs.fs.XattrName;
import pgnfs.nfs4.state.Status;
import pgnfs.state.Refusal;
import pgnfs.xdr.XdrReader;
import pgnfs.xdr.XdrWriter;

/** The operations on extended attributes (RFC 8276). */
final class XattrOperations {
  /** In the order of setxattr_option4. */
  private static final List<XattrMode> MODES =
      List.of(XattrMode.EITHER, XattrMode.CREATE, XattrMode.REPLACE);

  private static final int MAX_LIST_BYTES = 128 << 10;

  /** A listing's cookie, its count and its eof flag. */
  private static final int LIST_FRAME_BYTES = Long.BYTES + 2 * Integer.BYTES;

  private XattrOperations() {}

  static Action get(XdrReader in) {
    Bytes name = in.readOpaque();
    return Action.returning(
        FileSystem.MAX_XATTR_VALUE,
        (context, out) -> {
          Target file = context.target(context.current());
          out.writeOpaque(file.xattr(new XattrName(name)));
        });
  }

  static Action set(XdrReader in) {
    XattrMode mode = MODES.get(in.readAtMost(MODES.size() - 1));
    Bytes name = in.readOpaque();
    Bytes value = in.readOpaque();
    return (context, out) -> {
      Target file = context.target(context.current());
      Wire.writeChange(
          file.volume().setXattr(file.caller(), file.inode(), new XattrName(name), value, mode),
          out);
    };
  }

  static Action remove(XdrReader in) {
    Bytes name = in.readOpaque();
    return (context, out) -> {
      Target file = context.target(context.current());
      Wire.writeChange(
          file.volume().removeXattr(file.caller(), file.inode(), new XattrName(name)), out);
    };
  }

  /** The cookie is the count of names that were listed before. */
  static Action list(XdrReader in) {
    long cookie = in.readLong();
    int maxCount = UnsignedInts.min(in.readInt(), MAX_LIST_BYTES);
    return Action.returning(
        maxCount,
        (context, out) -> {
          Target file = context.target(context.current());
          List<XattrName> names = file.xattrNames();
          int first = (int) UnsignedLongs.min(cookie, names.size());
          int end = first;
          int room = maxCount - LIST_FRAME_BYTES;
          while (end < names.size() && room >= sizeOf(names.get(end))) {
            room -= sizeOf(names.get(end++));
          }
          Refusal.check(room >= 0 && (end > first || end == names.size()), Status.TOOSMALL);
          out.writeLong(end).writeInt(end - first);
          names.subList(first, end).forEach(name -> out.writeOpaque(name.bytes()));
          out.writeBoolean(end == names.size());
        });
  }

  private static int sizeOf(XattrName name) {
    return XdrWriter.opaqueSize(name.bytes().length());
  }
}
