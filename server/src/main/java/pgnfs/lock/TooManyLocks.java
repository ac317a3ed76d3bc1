package pgnfs.lock;

/** The table is full. Nothing was changed. */
public final class TooManyLocks extends RuntimeException {
  TooManyLocks() {
    super(null, null, false, false);
  }
}
