package pgnfs.fs;

import org.jspecify.annotations.Nullable;
import pgnfs.base.Wait;

/** A refused call. Refusals are everyday answers, so one without a cause has no stack trace. */
public final class FsException extends RuntimeException {
  private final FsError error;
  private final transient @Nullable Wait obstacle;

  public FsException(FsError error) {
    super(error.name(), null, false, false);
    this.error = error;
    obstacle = null;
  }

  public FsException(FsError error, Throwable cause) {
    super(error.name(), cause);
    this.error = error;
    obstacle = null;
  }

  /** Refuses with {@link FsError#BUSY} a call that would have to wait for this. */
  public FsException(Wait obstacle) {
    super(FsError.BUSY.name(), null, false, false);
    this.obstacle = obstacle;
    error = FsError.BUSY;
  }

  public @Nullable Wait obstacle() {
    return obstacle;
  }

  public FsError error() {
    return error;
  }
}
