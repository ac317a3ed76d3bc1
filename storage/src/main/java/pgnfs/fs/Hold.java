package pgnfs.fs;

/** Keeps files usable after their last name is removed, as an open descriptor does. */
public interface Hold extends AutoCloseable {
  /** Lets go, without waiting. A file with no name and no hold is deleted soon after. */
  @Override
  void close();

  /** Returns a hold that stands for this one and another. */
  default Hold and(Hold other) {
    return new Hold() {
      @Override
      public void close() {
        other.close();
        Hold.this.close();
      }

      @Override
      public boolean keepsRemovedFile() {
        return Hold.this.keepsRemovedFile() || other.keepsRemovedFile();
      }
    };
  }

  /** Tells whether this keeps a file that has lost its last name, and so keeps its space. */
  default boolean keepsRemovedFile() {
    return false;
  }
}
