package pgnfs.nfs4;

import java.util.List;
import java.util.stream.IntStream;
import pgnfs.access.ExportDenied;
import pgnfs.access.Resolver.Purpose;
import pgnfs.base.Bytes;
import pgnfs.fs.FsException;
import pgnfs.handle.BadHandle;
import pgnfs.xdr.XdrReader;

/**
 * Recognizes a request that an earlier process carried out. A client whose reply was lost first
 * sends it again with the old session, slot and sequence number. After BADSESSION it would send it
 * as a new request, and find its own effect.
 */
final class LostSessions {
  private static final int PUTFH = 22;

  private LostSessions() {}

  /** Tells whether all that the request would do is one change to names, which has been made. */
  static boolean wasAnswered(Context context) {
    List<Request.Step> steps = context.request.steps();
    int[] others =
        IntStream.range(1, steps.size())
            .filter(i -> !steps.get(i).operation().has(Operation.Trait.STATELESS))
            .toArray();
    if (others.length != 1 || !steps.get(others[0]).operation().has(Operation.Trait.RECORDED)) {
      return false;
    }
    Request.Step first = steps.get(1); // All of a change's files are in one volume.
    if (first.code() != PUTFH || first.encoded().isEmpty()) {
      return false;
    }
    var in = new XdrReader(first.encoded());
    in.readInt();
    Bytes handle = in.readOpaque();
    context.requireMayBlock();
    try {
      return context
          .resolver()
          .resolve(context.call, handle, Purpose.USE)
          .volume()
          .hasAnswered(context.requestId(others[0]));
    } catch (BadHandle | ExportDenied | FsException e) {
      return false;
    }
  }
}
