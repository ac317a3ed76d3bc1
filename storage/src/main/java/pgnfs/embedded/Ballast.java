package pgnfs.embedded;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Random;

/**
 * A file that holds the room which PostgreSQL needs in order to start. After a crash it must write
 * a new segment of its log before it can delete old ones, whoever has filled the disk.
 */
record Ballast(Path directory) {
  private static final int BLOCK = 1 << 20;

  /** A segment has 16 MiB. */
  private static final long BYTES = 20L * BLOCK;

  private static final String NAME = "pgnfs.ballast";

  void dropIfNeeded() throws IOException {
    if (directory.toFile().getUsableSpace() < BYTES) {
      Files.deleteIfExists(directory.resolve(NAME));
    }
  }

  /** Writes the file if it is missing, unless that would leave the disk short. */
  void keep() throws IOException {
    Path file = directory.resolve(NAME);
    if (file.toFile().length() == BYTES || directory.toFile().getUsableSpace() < 2 * BYTES) {
      return;
    }
    byte[] block = new byte[BLOCK];
    new Random().nextBytes(block); // Some file systems store no zeros.
    try (OutputStream out = Files.newOutputStream(file)) {
      for (long written = 0; written < BYTES; written += BLOCK) {
        out.write(block);
      }
    }
  }
}
