package pgnfs.embedded;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import com.google.common.util.concurrent.Uninterruptibles;
import java.io.Closeable;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Coordinates the processes that use one data directory, by two bytes of a file. The first is held
 * by whoever is starting or stopping the server. The second is shared by all who are using it. The
 * kernel releases both when a process dies.
 */
final class DirectoryLock implements Closeable {
  private static final long TURN = 0;
  private static final long USERS = 1;
  private static final Duration PAUSE = Duration.ofMillis(20);

  private final FileChannel file;
  private @Nullable FileLock use;

  DirectoryLock(Path path) throws IOException {
    // Private, since whoever can read a file can also lock it.
    var mode = PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------"));
    file = FileChannel.open(path, Set.of(CREATE, READ, WRITE), mode);
  }

  /** Waits until no other process is starting or stopping the server. */
  FileLock takeTurn() throws IOException {
    // Polls, because an interrupt of a blocking lock() would close the file and drop both locks.
    for (long left = Cluster.PATIENCE.dividedBy(PAUSE); left > 0; left--) {
      FileLock turn = file.tryLock(TURN, 1, false);
      if (turn != null) {
        return turn;
      }
      Uninterruptibles.sleepUninterruptibly(PAUSE);
    }
    throw new IOException("another pgnfs does not finish starting or stopping it");
  }

  /** Counts this process as a user, and tells whether it is the only one. Needs the turn. */
  boolean useAlone() throws IOException {
    if (use != null) {
      use.release();
    }
    boolean alone;
    try (FileLock exclusive = file.tryLock(USERS, 1, false)) {
      alone = exclusive != null;
    }
    use = file.tryLock(USERS, 1, true);
    return alone;
  }

  @Override
  public void close() throws IOException {
    file.close();
  }
}
