package pgnfs.read;

import java.util.List;
import org.jspecify.annotations.Nullable;
import pgnfs.model.DirtyFile;
import pgnfs.model.Inode;

/**
 * The writes that readers see on top of a volume's stored rows. {@link VolumeState} changes them
 * only within a publication, so that they and the caches change as one.
 */
public interface BufferedWrites {
  /** Returns a file's buffered writes, if it has any. */
  @Nullable DirtyFile dirty(long number);

  /** Returns the numbers of the files that have some now. */
  List<Long> files();

  /** Returns the bytes that they will add to the volume's usage. */
  long growth();

  /** Replaces a file's buffered writes, or with null drops them. */
  void put(long number, @Nullable DirtyFile file);

  /** Lays a file's buffered writes over its new row. With no row, they are dropped. */
  void rebase(long number, @Nullable Inode stored);
}
