package pgnfs.handle;

/** Bytes that do not have the form of a handle. */
public final class BadHandle extends RuntimeException {
  BadHandle() {
    super(null, null, false, false);
  }
}
