package pgnfs.transfer;

import static java.util.Objects.requireNonNull;

import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.StandardOpenOption;
import org.jspecify.annotations.Nullable;

/** A nameless temporary file, for what grows with a tree and so must not be kept in memory. */
final class Spool implements Closeable {
  /** Opened at first need. */
  private @Nullable FileChannel file;

  private long size;

  long size() {
    return size;
  }

  /** Appends all that was put into a buffer, and returns where it starts. */
  long append(ByteBuffer filled) throws IOException {
    if (file == null) {
      file =
          FileChannel.open(
              Files.createTempFile("pgnfs-", ".spool"),
              StandardOpenOption.READ,
              StandardOpenOption.WRITE,
              StandardOpenOption.DELETE_ON_CLOSE);
    }
    long start = size;
    filled.flip();
    while (filled.hasRemaining()) {
      size += file.write(filled, size);
    }
    return start;
  }

  ByteBuffer read(long start, int length) throws IOException {
    ByteBuffer buffer = ByteBuffer.allocate(length);
    while (buffer.hasRemaining()) {
      if (requireNonNull(file).read(buffer, start + buffer.position()) < 0) {
        throw new IOException("a temporary file has shrunk");
      }
    }
    return buffer.flip();
  }

  @Override
  public void close() throws IOException {
    if (file != null) {
      file.close();
    }
  }
}
