package pgnfs.transfer;

import static java.util.Objects.requireNonNull;

import java.io.Closeable;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.LongBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import pgnfs.base.Bytes;

/** A nameless temporary file, for what grows with a tree and so must not be kept in memory. */
final class Spool implements Closeable {
  /** A path, the numbers that were stored with it, and where the next item starts. */
  record Item(TreePath path, LongBuffer numbers, long end) {}

  /** Opened at first need. */
  private @Nullable RandomAccessFile file;

  private long size;

  long size() {
    return size;
  }

  /** Appends an item, and returns where it starts. */
  long append(TreePath path, long... numbers) throws IOException {
    if (file == null) {
      Path name = Files.createTempFile("pgnfs-", ".spool");
      file = new RandomAccessFile(name.toFile(), "rw");
      Files.delete(name);
    }
    byte[] text = path.bytes().toArray();
    int length = Integer.BYTES + text.length + numbers.length * Long.BYTES;
    ByteBuffer item = ByteBuffer.allocate(Integer.BYTES + length);
    item.putInt(length).putInt(text.length).put(text).asLongBuffer().put(numbers);
    long start = size;
    file.seek(start);
    file.write(item.array());
    size += item.capacity();
    return start;
  }

  Item read(long start) throws IOException {
    requireNonNull(file).seek(start);
    ByteBuffer item = ByteBuffer.allocate(file.readInt());
    file.readFully(item.array());
    byte[] text = new byte[item.getInt()];
    item.get(text);
    return new Item(TreePath.parse(Bytes.wrap(text)), item.asLongBuffer(), file.getFilePointer());
  }

  @Override
  public void close() throws IOException {
    if (file != null) {
      file.close();
    }
  }
}
