package pgnfs.fs;

/**
 * This process has stopped serving, or another has replaced it. The call may or may not have taken
 * effect, so the client must get no answer: it will send the call again to the next server.
 */
public final class Unavailable extends RuntimeException {
  public Unavailable(String reason) {
    super(reason);
  }
}
