package pgnfs.fs;

import org.jspecify.annotations.Nullable;
import pgnfs.base.Bytes;

/**
 * A promise to a client that it will be told before anybody else uses a file in a way that
 * conflicts, so that it can open, lock and cache the file by itself.
 *
 * @param client the {@link Caller#client} whose calls do not conflict, or null if all do
 */
public record Delegation(Kind kind, @Nullable Bytes client, Holder holder) {
  /** The kinds of delegation, and of the uses that meet them. Only two reads get along. */
  public enum Kind {
    READ,
    WRITE;

    public boolean conflictsWith(Kind other) {
      return this == WRITE || other == WRITE;
    }
  }

  /** Whoever gets the delegation back from the client. */
  public interface Holder {
    /**
     * Asks for the delegation back. It may be called again, and must not wait.
     *
     * @param hasChanged whether the file is changing without waiting for that, as it does when an
     *     SQL transaction has committed
     */
    void recall(boolean hasChanged);
  }
}
