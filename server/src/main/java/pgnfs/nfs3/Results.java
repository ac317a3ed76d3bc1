package pgnfs.nfs3;

import java.time.Instant;
import pgnfs.access.Target;
import pgnfs.fs.Attributes;
import pgnfs.fs.Changed;
import pgnfs.xdr.FileTypes;
import pgnfs.xdr.XdrWriter;

/** Encodes the types that several procedures return (RFC 1813 2.6). */
final class Results {
  /** The size of a post_op_attr that holds attributes. */
  static final int POST_OP_BYTES = 88;

  private static final long MAX_SECONDS = 0xffff_ffffL;

  private Results() {}

  /** Writes the fattr3 of a file in the same volume as {@code target}. */
  static void writeAttributes(XdrWriter out, Target target, Attributes file) {
    out.writeInt(FileTypes.numberOf(file.type())).writeInt(file.mode()).writeInt(file.links());
    out.writeInt(file.uid()).writeInt(file.gid()).writeLong(file.size()).writeLong(file.used());
    out.writeInt(file.device().major()).writeInt(file.device().minor());
    out.writeLong(target.volume().id().value()).writeLong(file.id().fileId());
    writeTime(out, file.atime());
    writeTime(out, file.mtime());
    writeTime(out, file.ctime());
  }

  /** Writes a post_op_attr. */
  static void writePostOp(XdrWriter out, Target target, Attributes file) {
    writeAttributes(out.writeBoolean(true), target, file);
  }

  /** Writes a wcc_data. */
  static void writeChange(XdrWriter out, Target target, Changed change) {
    out.writeBoolean(true).writeLong(change.before().size());
    writeTime(out, change.before().mtime());
    writeTime(out, change.before().ctime());
    writePostOp(out, target, change.after());
  }

  /** An nfstime3 spans the years 1970 to 2106. A time outside them shows as the nearer end. */
  private static void writeTime(XdrWriter out, Instant time) {
    out.writeInt((int) Math.max(0, Math.min(time.getEpochSecond(), MAX_SECONDS)));
    out.writeInt(time.getNano());
  }
}
