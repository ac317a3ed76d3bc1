package pgnfs.posix;

import com.google.common.collect.AbstractIterator;
import com.google.common.collect.Iterables;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import org.jspecify.annotations.Nullable;
import pgnfs.fs.FileSystem;
import pgnfs.model.Chunk;
import pgnfs.model.Extent;
import pgnfs.model.Inode;

/** Walks a file's stored extents in order, a page at a time, clipped to a range. */
final class ExtentScan extends AbstractIterator<Extent> {
  private static final int PAGE = 2048;

  private final PublishedRows rows;
  private final Inode stored;
  private final long from;
  private final long to;
  private long at;
  private boolean isFirstPage = true;
  private Iterator<Extent> page = Collections.emptyIterator();

  ExtentScan(PublishedRows rows, Inode stored, long from, long to) {
    this.rows = rows;
    this.stored = stored;
    this.to = stored.attributes().used() == 0 ? 0 : Math.min(to, stored.attributes().size());
    this.from = from;
    at = from;
  }

  /** Returns the whole stored extent that covers an offset, or null in a hole. */
  static @Nullable Extent at(PublishedRows rows, Inode stored, long offset) {
    if (offset >= stored.attributes().size()) {
      return null;
    }
    Chunk chunk = rows.chunk(stored, Chunk.indexOf(offset));
    return chunk.isCrowded()
        ? Iterables.getFirst(rows.extents(stored.number(), offset, offset + 1, 1), null)
        : chunk.at(offset);
  }

  static long bytesOf(Iterator<Extent> extents) {
    long bytes = 0;
    while (extents.hasNext()) {
      bytes += extents.next().length();
    }
    return bytes;
  }

  @Override
  protected @Nullable Extent computeNext() {
    while (!page.hasNext()) {
      if (at >= to) {
        return endOfData();
      }
      page = nextPage().iterator();
    }
    return page.next().clip(from, to);
  }

  /** A short range is read by the chunk, which the cache keeps, and a long one in larger steps. */
  private List<Extent> nextPage() {
    long start = at;
    if (isFirstPage || to - start <= FileSystem.MAX_TRANSFER) {
      isFirstPage = false;
      Chunk chunk = rows.chunk(stored, Chunk.indexOf(start));
      if (!chunk.isCrowded()) {
        at = Chunk.startOf(Chunk.indexOf(start) + 1);
        return chunk.within(start, to);
      }
    }
    List<Extent> extents = rows.extents(stored.number(), start, to, PAGE);
    at = extents.size() < PAGE ? to : extents.get(PAGE - 1).end();
    return extents;
  }
}
