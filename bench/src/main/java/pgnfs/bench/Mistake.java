package pgnfs.bench;

/** The command was asked for something that it cannot do. The message says why. */
final class Mistake extends Exception {
  Mistake(String message) {
    super(message);
  }
}
