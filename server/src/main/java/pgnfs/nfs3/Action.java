package pgnfs.nfs3;

import pgnfs.access.Target;
import pgnfs.xdr.XdrWriter;

/** A procedure with its arguments decoded. It is given the file that its first argument names. */
interface Action {
  /** Holds the results of any procedure that carries no data, path or listing. */
  int FIXED_RESULT_BYTES = 320;

  /** Writes what follows NFS3_OK, or throws. */
  void run(Request request, Target file, XdrWriter out);

  default int maxResultBytes() {
    return FIXED_RESULT_BYTES;
  }

  /** Returns an action whose results may have {@code bytes} more than the fixed ones. */
  static Action returning(int bytes, Action action) {
    return new Action() {
      @Override
      public void run(Request request, Target file, XdrWriter out) {
        action.run(request, file, out);
      }

      @Override
      public int maxResultBytes() {
        return FIXED_RESULT_BYTES + bytes;
      }
    };
  }
}
