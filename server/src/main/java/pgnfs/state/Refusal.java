package pgnfs.state;

import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;
import pgnfs.base.Bytes;
import pgnfs.fs.FsError;
import pgnfs.fs.FsException;

/**
 * Ends an operation of any protocol with an error. It is an everyday answer, so it has no stack
 * trace. A few errors carry results, which are given encoded.
 */
public final class Refusal extends RuntimeException {
  /** A value of a protocol's status enum. */
  public interface Code {
    int code();

    String name();
  }

  private final Code status;
  private final transient Bytes results;

  public Refusal(Code status) {
    this(status, Bytes.EMPTY);
  }

  public Refusal(Code status, Bytes results) {
    super(status.name(), null, false, false);
    this.status = status;
    this.results = results;
  }

  public static void check(boolean condition, Code otherwise) {
    if (!condition) {
      throw new Refusal(otherwise);
    }
  }

  public static <T> T present(@Nullable T value, Code otherwise) {
    if (value == null) {
      throw new Refusal(otherwise);
    }
    return value;
  }

  public Code status() {
    return status;
  }

  public Bytes results() {
    return results;
  }

  /**
   * Returns the error of a failure in storage, and logs the failure unless it is an everyday one.
   */
  public static FsError errorOf(FsException failure) {
    if (failure.error() == FsError.IO) {
      LoggerFactory.getLogger(Refusal.class).error("A call failed in storage.", failure);
    }
    return failure.error();
  }
}
