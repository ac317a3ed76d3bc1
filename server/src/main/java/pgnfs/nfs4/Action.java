package pgnfs.nfs4;

import pgnfs.state.Refusal;
import pgnfs.xdr.XdrWriter;

/**
 * A decoded operation. It writes its results, or throws a refusal.
 *
 * <p>On an I/O thread it may throw {@code WouldBlock}, and is then run again on a worker. So it
 * must have no effect before the last point at which that can happen.
 */
interface Action {
  /** Enough for the results of any operation that returns no data of a client's choosing. */
  int SMALL_RESULT = 256;

  void run(Context context, XdrWriter out);

  default int maxResultBytes() {
    return SMALL_RESULT;
  }

  /** Gives an action room for more results. */
  static Action returning(int bytes, Action action) {
    return new Action() {
      @Override
      public void run(Context context, XdrWriter out) {
        action.run(context, out);
      }

      @Override
      public int maxResultBytes() {
        return SMALL_RESULT + bytes;
      }
    };
  }

  static Action refusing(Refusal.Code status) {
    return (context, out) -> {
      throw new Refusal(status);
    };
  }
}
