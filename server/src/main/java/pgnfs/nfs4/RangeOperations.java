package pgnfs.nfs4;

import pgnfs.access.Target;
import pgnfs.fs.Copied;
import pgnfs.fs.FileOffset;
import pgnfs.fs.Region;
import pgnfs.fs.Sought;
import pgnfs.lock.Share;
import pgnfs.nfs4.state.StateId;
import pgnfs.nfs4.state.Status;
import pgnfs.state.Refusal;
import pgnfs.xdr.XdrReader;

/** The operations of version 4.2 on a range of a file. All are stable when they are answered. */
final class RangeOperations {
  private static final int MAX_SOURCE_SERVERS = 64;

  /** The arguments that COPY and CLONE start with. A count of zero means up to the source's end. */
  private record Transfer(StateId sourceId, StateId targetId, long from, long to, long count) {
    static Transfer read(XdrReader in) {
      return new Transfer(
          StateId.read(in), StateId.read(in), in.readLong(), in.readLong(), in.readLong());
    }

    Copied run(Context context, boolean mustFinish) {
      Target source = context.regularFile(context.saved(), sourceId, Share.READ);
      Target target = context.regularFile(targetId, Share.WRITE);
      context.saved().requireSameExport(context.current());
      long length = count != 0 ? count : source.attributes().size() - from;
      long done = 0;
      Copied step;
      do {
        FileOffset start = source.at(from + done);
        step = target.volume().copy(target.caller(), start, target.at(to + done), length - done);
        done += step.count();
      } while (mustFinish && done < length);
      return new Copied(done, step.target());
    }
  }

  private RangeOperations() {}

  static Action allocate(XdrReader in) {
    StateId stateId = StateId.read(in);
    long offset = in.readLong();
    long length = in.readLong();
    return (context, out) -> {
      Target file = context.regularFile(stateId, Share.WRITE);
      file.volume().allocate(file.caller(), file.at(offset), length);
    };
  }

  static Action deallocate(XdrReader in) {
    StateId stateId = StateId.read(in);
    long offset = in.readLong();
    long length = in.readLong();
    return (context, out) -> {
      Target file = context.regularFile(stateId, Share.WRITE);
      file.volume().deallocate(file.caller(), file.at(offset), length);
    };
  }

  static Action seek(XdrReader in) {
    StateId stateId = StateId.read(in);
    long offset = in.readLong();
    int what = in.readInt();
    return (context, out) -> {
      Target file = context.regularFile(stateId, Share.READ);
      Refusal.check(what == 0 || what == 1, Status.UNION_NOTSUPP);
      Sought found =
          file.volume().seek(file.caller(), file.at(offset), what == 0 ? Region.DATA : Region.HOLE);
      long size = found.file().size();
      Refusal.check(offset >= 0 && offset < size, Status.NXIO); // As lseek(2) does.
      out.writeBoolean(found.offset() == size).writeLong(found.offset());
    };
  }

  /** Always copies at once, which a client must accept even if it offered to be called back. */
  static Action copy(XdrReader in) {
    Transfer transfer = Transfer.read(in);
    in.readBoolean(); // Whether it must be consecutive.
    in.readBoolean(); // Whether it must be synchronous.
    Refusal.check(in.readAtMost(MAX_SOURCE_SERVERS) == 0, Status.NOTSUPP);
    return (context, out) -> {
      Copied copied = transfer.run(context, false);
      out.writeInt(0); // No stateid for a callback.
      out.writeLong(copied.count()).writeInt(ContentOperations.FILE_SYNC);
      out.writeLong(copied.target().verifier()).writeBoolean(true).writeBoolean(true);
    };
  }

  static Action cloneRange(XdrReader in) {
    Transfer transfer = Transfer.read(in);
    return (context, out) -> transfer.run(context, true);
  }
}
