package pgnfs.nlm;

/** Ends a procedure with a status. It is an everyday answer, so it has no stack trace. */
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
