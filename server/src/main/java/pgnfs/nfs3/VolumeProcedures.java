package pgnfs.nfs3;

import pgnfs.access.Target;
import pgnfs.fs.FileSystem;
import pgnfs.fs.Name;
import pgnfs.fs.Usage;
import pgnfs.xdr.XdrWriter;

/** The procedures that describe a volume. Their only argument is a handle. */
final class VolumeProcedures {
  /** The multiple that transfers should have: a client's page. */
  private static final int TRANSFER_MULTIPLE = 4096;

  /** FSF3_LINK, FSF3_SYMLINK, FSF3_HOMOGENEOUS and FSF3_CANSETTIME. */
  private static final int PROPERTIES = 0x01 | 0x02 | 0x08 | 0x10;

  private VolumeProcedures() {}

  static void fsstat(Request request, Target file, XdrWriter out) {
    Results.writePostOp(out, file, file.attributes());
    Usage usage = file.volume().usage();
    writeAmounts(out, usage.totalBytes(), usage.usedBytes());
    writeAmounts(out, usage.totalFiles(), usage.usedFiles());
    out.writeInt(0); // invarsec: the figures may change at any time.
  }

  static void fsinfo(Request request, Target file, XdrWriter out) {
    Results.writePostOp(out, file, file.attributes());
    writeTransferSizes(out); // READ
    writeTransferSizes(out); // WRITE
    out.writeInt(Listing.MAX_BYTES).writeLong(FileSystem.MAX_SIZE);
    out.writeInt(0).writeInt(1); // time_delta: one nanosecond.
    out.writeInt(PROPERTIES);
  }

  static void pathconf(Request request, Target file, XdrWriter out) {
    Results.writePostOp(out, file, file.attributes());
    out.writeInt(FileSystem.MAX_LINKS).writeInt(Name.MAX_BYTES);
    out.writeBoolean(true); // no_trunc
    out.writeBoolean(true); // chown_restricted
    out.writeBoolean(false); // case_insensitive
    out.writeBoolean(true); // case_preserving
  }

  /** Writes the total, what is free, and what is free to the caller: nothing is kept for root. */
  private static void writeAmounts(XdrWriter out, long total, long used) {
    long free = Math.max(0, total - used);
    out.writeLong(total).writeLong(free).writeLong(free);
  }

  /** Writes the largest size, the preferred size and the preferred multiple. */
  private static void writeTransferSizes(XdrWriter out) {
    out.writeInt(FileSystem.MAX_TRANSFER).writeInt(FileSystem.MAX_TRANSFER);
    out.writeInt(TRANSFER_MULTIPLE);
  }
}
