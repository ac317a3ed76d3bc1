package pgnfs.transfer;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.ImmutableBiMap;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Instant;
import pgnfs.fs.Device;
import pgnfs.fs.FileType;

/**
 * What statx(2) tells of a local file. Its structure is the same on every processor.
 *
 * @param fileSystem the device that holds the file
 * @param device the one that a device file stands for
 */
record Status(
    FileType type,
    int mode,
    int links,
    int uid,
    int gid,
    long fileSystem,
    long inode,
    long size,
    Device device,
    Instant atime,
    Instant mtime) {
  static final int BYTES = 256;
  static final int BASIC_FIELDS = 0x7ff;

  private static final ImmutableBiMap<FileType, Integer> TYPE_BITS =
      ImmutableBiMap.of(
          FileType.FIFO, 0010000,
          FileType.CHARACTER_DEVICE, 0020000,
          FileType.DIRECTORY, 0040000,
          FileType.BLOCK_DEVICE, 0060000,
          FileType.REGULAR, 0100000,
          FileType.SYMLINK, 0120000,
          FileType.SOCKET, 0140000);

  static int bitsOf(FileType type) {
    return requireNonNull(TYPE_BITS.get(type));
  }

  static Status decode(byte[] statx) {
    ByteBuffer fields = ByteBuffer.wrap(statx).order(ByteOrder.nativeOrder());
    int mode = fields.getChar(28);
    return new Status(
        requireNonNull(TYPE_BITS.inverse().get(mode & 0170000)),
        mode & 07777,
        fields.getInt(16),
        fields.getInt(20),
        fields.getInt(24),
        fields.getLong(136),
        fields.getLong(32),
        fields.getLong(40),
        new Device(fields.getInt(128), fields.getInt(132)),
        time(fields, 64),
        time(fields, 112));
  }

  private static Instant time(ByteBuffer fields, int at) {
    long seconds =
        Math.max(
            Instant.MIN.getEpochSecond(),
            Math.min(fields.getLong(at), Instant.MAX.getEpochSecond()));
    return Instant.ofEpochSecond(seconds, fields.getInt(at + Long.BYTES));
  }
}
