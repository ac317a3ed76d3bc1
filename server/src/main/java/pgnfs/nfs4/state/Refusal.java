package pgnfs.nfs4.state;

import org.jspecify.annotations.Nullable;
import pgnfs.base.Bytes;

/** Ends an operation with an error. A few errors carry results, which are given encoded. */
public final class Refusal extends RuntimeException {
  private final Status status;
  private final transient Bytes results;

  public Refusal(Status status) {
    this(status, Bytes.EMPTY);
  }

  public Refusal(Status status, Bytes results) {
    super(status.name(), null, false, false);
    this.status = status;
    this.results = results;
  }

  public static void check(boolean condition, Status otherwise) {
    if (!condition) {
      throw new Refusal(otherwise);
    }
  }

  public static <T> T present(@Nullable T value, Status otherwise) {
    if (value == null) {
      throw new Refusal(otherwise);
    }
    return value;
  }

  public Status status() {
    return status;
  }

  public Bytes results() {
    return results;
  }
}
