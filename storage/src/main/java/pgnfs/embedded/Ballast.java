package pgnfs.embedded;

import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Random;

/**
 * A file that holds the room which PostgreSQL needs in order to start. After a crash it must write
 * a new segment of its log before it can delete old ones, whoever has filled the disk.
 */
final class Ballast {
  private static final int BLOCK = 1 << 20;

  /** A segment has 16 MiB. */
  private static final long BYTES = 20L * BLOCK;

  private final File directory;
  private final Path file;

  Ballast(Path dataDirectory) {
    directory = dataDirectory.toFile();
    file = dataDirectory.resolve("pgnfs.ballast");
  }

  void dropIfNeeded() throws IOException {
    if (directory.getUsableSpace() < BYTES) {
      Files.deleteIfExists(file);
    }
  }

  /** Writes the file if it is missing, unless that would leave the disk short. */
  void keep() throws IOException {
    if (file.toFile().length() == BYTES || directory.getUsableSpace() < 2 * BYTES) {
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
