package pgnfs.access.identity;

/** The sender of a call: where it is, and who it says it is. */
public interface Sender {
  Origin origin();

  Credential credential();
}
