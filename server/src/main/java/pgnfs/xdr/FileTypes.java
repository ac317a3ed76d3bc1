package pgnfs.xdr;

import java.util.List;
import org.jspecify.annotations.Nullable;
import pgnfs.fs.FileType;

/** The numbers of file types, which ftype3 and nfs_ftype4 share (RFC 1813 2.5, RFC 7531 2). */
public final class FileTypes {
  /** In the order of their numbers, from 1. */
  private static final List<FileType> TYPES =
      List.of(
          FileType.REGULAR,
          FileType.DIRECTORY,
          FileType.BLOCK_DEVICE,
          FileType.CHARACTER_DEVICE,
          FileType.SYMLINK,
          FileType.SOCKET,
          FileType.FIFO);

  private FileTypes() {}

  public static int numberOf(FileType type) {
    return TYPES.indexOf(type) + 1;
  }

  public static @Nullable FileType withNumber(int number) {
    return number < 1 || number > TYPES.size() ? null : TYPES.get(number - 1);
  }
}
