package pgnfs.fs;

/** A refused call. Refusals are everyday answers, so one without a cause has no stack trace. */
public final class FsException extends RuntimeException {
  private final FsError error;

  public FsException(FsError error) {
    super(error.name(), null, false, false);
    this.error = error;
  }

  public FsException(FsError error, Throwable cause) {
    super(error.name(), cause);
    this.error = error;
  }

  public FsError error() {
    return error;
  }
}
