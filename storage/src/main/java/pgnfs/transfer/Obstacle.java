package pgnfs.transfer;

/** Something in the volume keeps one file from being imported. The message follows its path. */
final class Obstacle extends RuntimeException {
  Obstacle(String reason) {
    super(reason);
  }
}
