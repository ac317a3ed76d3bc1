package pgnfs.posix;

import java.util.List;
import pgnfs.model.Chunk;
import pgnfs.model.EntryPage;
import pgnfs.model.Extent;
import pgnfs.model.Inode;

/** A state of a volume that has been committed, so that ranges of it can be read too. */
public interface PublishedRows extends Rows {
  EntryPage entries(long directory, long afterCookie, int limit);

  /** Returns the stored extents in one chunk of a file, given its stored row. */
  Chunk chunk(Inode stored, long index);

  /** Returns the first stored extents that overlap a range, in order. */
  List<Extent> extents(long inode, long from, long to, int limit);

  /** Returns the total length of the stored extents that start within a range. */
  long bytesIn(long inode, long from, long to);
}
