package pgnfs.nfs4;

import com.google.common.primitives.UnsignedInts;
import pgnfs.access.Target;
import pgnfs.base.Bytes;
import pgnfs.fs.Data;
import pgnfs.fs.FileSystem;
import pgnfs.fs.FileType;
import pgnfs.fs.Stability;
import pgnfs.fs.Written;
import pgnfs.lock.Share;
import pgnfs.nfs4.state.StateId;
import pgnfs.nfs4.state.Status;
import pgnfs.state.Refusal;
import pgnfs.xdr.XdrReader;

/** The operations that read and write what a file holds. */
final class ContentOperations {
  static final int FILE_SYNC = 2;
  private static final int UNSTABLE = 0;

  private ContentOperations() {}

  static Action read(XdrReader in) {
    StateId stateId = StateId.read(in);
    long offset = in.readLong();
    int count = UnsignedInts.min(in.readInt(), FileSystem.MAX_TRANSFER);
    return Action.returning(
        count,
        (context, out) -> {
          Target file = context.regularFile(stateId, Share.READ);
          Data data = file.volume().read(file.caller(), file.inode(), offset, count);
          out.writeBoolean(data.endOfFile()).writeOpaque(data.parts());
        });
  }

  static Action readLink(XdrReader in) {
    return Action.returning(
        FileSystem.MAX_TARGET,
        (context, out) -> {
          Node node = context.current();
          Refusal.check(
              node.type() == FileType.SYMLINK,
              context.minorVersion() == 0 ? Status.INVAL : Status.WRONG_TYPE);
          Target link = context.target(node);
          out.writeOpaque(link.volume().readLink(link.inode()));
        });
  }

  static Action write(XdrReader in) {
    StateId stateId = StateId.read(in);
    long offset = in.readLong();
    Stability stability =
        in.readAtMost(FILE_SYNC) == UNSTABLE ? Stability.UNSTABLE : Stability.STABLE;
    Bytes sent = in.readPayload();
    // More than maxwrite makes a short write (RFC 8881 18.32.3).
    Bytes data = sent.slice(0, Math.min(sent.length(), FileSystem.MAX_TRANSFER));
    return (context, out) -> {
      Target file = context.regularFile(stateId, Share.WRITE);
      Written written = file.volume().write(file.caller(), file.inode(), offset, data, stability);
      out.writeInt(data.length());
      out.writeInt(written.stability() == Stability.STABLE ? FILE_SYNC : UNSTABLE);
      out.writeLong(written.verifier());
    };
  }

  /** Commits the whole file, which covers any range. */
  static Action commit(XdrReader in) {
    long offset = in.readLong();
    long count = Integer.toUnsignedLong(in.readInt());
    return (context, out) -> {
      Target file = context.regularFile();
      Refusal.check(Long.compareUnsigned(offset + count, offset) >= 0, Status.INVAL);
      out.writeLong(file.volume().commit(file.inode()).verifier());
    };
  }
}
