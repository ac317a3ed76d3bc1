package pgnfs.nfs3;

import pgnfs.xdr.XdrWriter;

/** A procedure with its arguments decoded. */
interface Action {
  /** Holds the results of any procedure that carries no data, path or listing. */
  int FIXED_RESULT_BYTES = 320;

  /** Writes what follows NFS3_OK, or throws. */
  void run(Request request, XdrWriter out);

  default int maxResultBytes() {
    return FIXED_RESULT_BYTES;
  }

  /** Returns an action whose results may have {@code bytes} more than the fixed ones. */
  static Action returning(int bytes, Action action) {
    return new Action() {
      @Override
      public void run(Request request, XdrWriter out) {
        action.run(request, out);
      }

      @Override
      public int maxResultBytes() {
        return FIXED_RESULT_BYTES + bytes;
      }
    };
  }
}
