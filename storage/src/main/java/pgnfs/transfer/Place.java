package pgnfs.transfer;

import static java.util.Objects.requireNonNull;

import java.io.EOFException;
import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.URI;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.HexFormat;
import pgnfs.base.Bytes;
import pgnfs.base.Disk;
import pgnfs.base.UserError;

/** A local path as the bytes that were typed, or "-" for standard input or output. */
public record Place(Bytes bytes) {
  private static final Path WORKING_DIRECTORY = Path.of("/proc/self/cwd");

  /** Writes a whole archive. */
  public interface Writer {
    void writeTo(OutputStream out) throws IOException;
  }

  public boolean isStream() {
    return bytes.equals(Bytes.utf8("-"));
  }

  boolean isDirectory() {
    return !isStream() && Files.isDirectory(path());
  }

  boolean isFile() {
    return Files.isRegularFile(path());
  }

  /** Whether this is a stream, a device, a pipe, or a file whose name says that it is a tar. */
  public boolean takesArchive() {
    return !isDirectory() && (isStream() || isSpecial() || Compressors.namesArchive(toString()));
  }

  InputStream read() throws IOException {
    // On a pipe, a channel's stream fails when asked how much is available.
    return new FilterInputStream(
        isStream() ? new FileInputStream(FileDescriptor.in) : Files.newInputStream(path())) {
      @Override
      public int available() {
        return 0;
      }
    };
  }

  /**
   * Writes an archive, compressed as its name says. A file is readable by its owner alone, and gets
   * its name only once it is complete and on disk.
   */
  public void write(Writer writer) throws IOException {
    if (isStream()) {
      pack(new FileOutputStream(FileDescriptor.out), writer);
    } else if (isSpecial()) {
      pack(Files.newOutputStream(path(), StandardOpenOption.WRITE), writer);
    } else {
      replace(Files.exists(path()) ? path().toRealPath() : path(), writer);
    }
  }

  /** Says in one sentence why an action, such as "export to", failed here. */
  public UserError explain(String action, IOException failure) {
    String reason = failure.getMessage();
    if (failure instanceof NoSuchFileException) {
      reason = "no such file or directory";
    } else if (failure instanceof AccessDeniedException) {
      reason = "no permission";
    } else if (failure instanceof EOFException) {
      reason = "the archive is cut short";
    }
    return new UserError(
        "Cannot %s %s: %s.".formatted(action, isStream() ? "the stream" : this, reason));
  }

  private void replace(Path file, Writer writer) throws IOException {
    Path partial = Files.createTempFile(requireNonNull(file.getParent()), ".pgnfs-partial-", "");
    // For Ctrl-C. The name is ASCII, and a directory's that Java would mangle only misses the file.
    partial.toFile().deleteOnExit();
    try {
      pack(Files.newOutputStream(partial), writer);
      Disk.rename(partial, file);
    } finally {
      Files.deleteIfExists(partial);
    }
  }

  private void pack(OutputStream raw, Writer writer) throws IOException {
    try (raw;
        OutputStream out = Compressors.packing(toString(), raw)) {
      writer.writeTo(out);
    }
  }

  private boolean isSpecial() {
    return Files.exists(path()) && !Files.isRegularFile(path());
  }

  /** Only a URI can give Java the bytes of a path. Its own working directory may be mangled too. */
  private Path path() {
    var escaped = new StringBuilder("/");
    for (byte each : bytes.toArray()) {
      escaped.append(each == '/' ? "/" : "%" + HexFormat.of().toHexDigits(each));
    }
    Path rooted = Path.of(URI.create("file://" + escaped.toString().replaceAll("/+", "/")));
    if (bytes.get(0) == '/') {
      return rooted;
    }
    Path base =
        Files.isDirectory(WORKING_DIRECTORY) ? WORKING_DIRECTORY : Path.of("").toAbsolutePath();
    return base.resolve(rooted.subpath(0, rooted.getNameCount()));
  }

  @Override
  public String toString() {
    return bytes.toString();
  }
}
