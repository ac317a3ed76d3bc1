package pgnfs.base;

import static java.util.Objects.requireNonNull;

import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Optional;
import java.util.stream.Stream;

/** File operations that a crash cannot leave half done. */
public final class Disk {
  private Disk() {}

  public static void replace(Path file, String text, String mode) throws IOException {
    Path temporary = Files.createTempFile(requireNonNull(file.getParent()), "writing-", "");
    Files.writeString(temporary, text);
    setMode(temporary, mode);
    rename(temporary, file);
  }

  /** Flushes a file and then gives it its name, durably. */
  public static void rename(Path from, Path to) throws IOException {
    sync(from);
    Files.move(from, to, StandardCopyOption.ATOMIC_MOVE);
    sync(requireNonNull(to.getParent()));
  }

  /** The text of a file, or nothing if it does not exist. */
  public static Optional<String> read(Path file) throws IOException {
    try {
      return Optional.of(new String(Files.readAllBytes(file), StandardCharsets.UTF_8).strip());
    } catch (NoSuchFileException e) {
      return Optional.empty();
    }
  }

  public static void setMode(Path path, String mode) throws IOException {
    Files.setPosixFilePermissions(path, PosixFilePermissions.fromString(mode));
  }

  public static void syncTree(Path top) throws IOException {
    try (Stream<Path> paths = Files.walk(top)) {
      for (Path path : paths.filter(path -> !Files.isSymbolicLink(path)).toList()) {
        sync(path);
      }
    }
  }

  public static void deleteTree(Path top) throws IOException {
    if (Files.exists(top, LinkOption.NOFOLLOW_LINKS)) {
      MoreFiles.deleteRecursively(top, RecursiveDeleteOption.ALLOW_INSECURE);
    }
  }

  private static void sync(Path path) throws IOException {
    try (FileChannel channel = FileChannel.open(path)) {
      channel.force(true);
    }
  }
}
