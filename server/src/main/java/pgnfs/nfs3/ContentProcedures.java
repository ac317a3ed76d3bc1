package pgnfs.nfs3;

import com.google.common.primitives.UnsignedInts;
import pgnfs.base.Bytes;
import pgnfs.fs.Data;
import pgnfs.fs.FileSystem;
import pgnfs.fs.Stability;
import pgnfs.fs.Written;
import pgnfs.lock.Share;
import pgnfs.xdr.XdrException;
import pgnfs.xdr.XdrReader;

/** The procedures that read and write what a file holds. */
final class ContentProcedures {
  private static final int UNSTABLE = 0;
  private static final int FILE_SYNC = 2;

  private ContentProcedures() {}

  static Action readlink(XdrReader in) {
    return Action.returning(
        FileSystem.MAX_TARGET,
        (request, link, out) -> {
          Results.writePostOp(out, link, link.attributes());
          out.writeOpaque(link.volume().readLink(link.inode()));
        });
  }

  static Action read(XdrReader in) {
    long offset = in.readLong();
    int count = UnsignedInts.min(in.readInt(), FileSystem.MAX_TRANSFER);
    return Action.returning(
        count,
        (request, file, out) -> {
          request.requireUndenied(file, Share.READ);
          Data data = file.volume().read(file.caller(), file.inode(), offset, count);
          Results.writePostOp(out, file, data.file());
          out.writeInt(data.length()).writeBoolean(data.endOfFile()).writeOpaque(data.parts());
        });
  }

  static Action write(XdrReader in) {
    long offset = in.readLong();
    int count = in.readInt();
    Stability stability =
        in.readAtMost(FILE_SYNC) == UNSTABLE ? Stability.UNSTABLE : Stability.STABLE;
    Bytes sent = in.readPayload();
    if (count != sent.length()) {
      throw new XdrException("the count is not the length of the data");
    }
    // More than wtmax makes a short write (RFC 1813 3.3.7).
    Bytes data = sent.slice(0, Math.min(count, FileSystem.MAX_TRANSFER));
    return (request, file, out) -> {
      request.requireUndenied(file, Share.WRITE);
      Written written = file.volume().write(file.caller(), file.inode(), offset, data, stability);
      Results.writeChange(out, file, written.file());
      out.writeInt(data.length());
      out.writeInt(written.stability() == Stability.STABLE ? FILE_SYNC : UNSTABLE);
      out.writeLong(written.verifier());
    };
  }

  static Action commit(XdrReader in) {
    // The offset and the count go unused, since committing the whole file covers any range.
    in.readLong();
    in.readInt();
    return (request, file, out) -> {
      Written written = file.volume().commit(file.inode());
      Results.writeChange(out, file, written.file());
      out.writeLong(written.verifier());
    };
  }
}
