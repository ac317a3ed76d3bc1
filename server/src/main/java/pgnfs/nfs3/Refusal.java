package pgnfs.nfs3;

/** A call that the protocol refuses before storage sees it. */
final class Refusal extends RuntimeException {
  private final Status status;

  Refusal(Status status) {
    super(status.name(), null, false, false);
    this.status = status;
  }

  static void check(boolean condition, Status otherwise) {
    if (!condition) {
      throw new Refusal(otherwise);
    }
  }

  Status status() {
    return status;
  }
}
