package pgnfs.fs;

/** A call on a non-blocking view had no effect, and must be repeated where it may wait. */
public final class WouldBlock extends RuntimeException {
  public WouldBlock() {
    super(null, null, false, false);
  }
}
