package pgnfs.posix;

import com.google.common.collect.AbstractIterator;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import org.jspecify.annotations.Nullable;
import pgnfs.model.Chunk;
import pgnfs.model.Extent;
import pgnfs.model.Inode;

/** Walks a file's stored extents in order, a page at a time, clipped to a range. */
final class ExtentScan extends AbstractIterator<Extent> {
  private static final int PAGE = 2048;

  private final PublishedRows rows;
  private final Inode stored;
  private final long to;
  private long at;
  private boolean inFirstChunk = true;
  private boolean isLastPage;
  private Iterator<Extent> page = Collections.emptyIterator();

  ExtentScan(PublishedRows rows, Inode stored, long from, long to) {
    this.rows = rows;
    this.stored = stored;
    this.to = stored.attributes().used() == 0 ? 0 : Math.min(to, stored.attributes().size());
    at = from;
  }

  @Override
  protected @Nullable Extent computeNext() {
    while (!page.hasNext()) {
      if (at >= to || isLastPage) {
        return endOfData();
      }
      page = nextPage().iterator();
    }
    return page.next().clip(0, to);
  }

  /**
   * The first chunk is likely to be cached, and may have an extent that starts before the range.
   */
  private List<Extent> nextPage() {
    long from = at;
    if (inFirstChunk) {
      inFirstChunk = false;
      at = Chunk.startOf(Chunk.indexOf(from) + 1);
      return rows.chunk(stored, Chunk.indexOf(from)).within(from, to);
    }
    List<Extent> extents = rows.extents(stored.number(), from, to, PAGE);
    isLastPage = extents.size() < PAGE;
    at = isLastPage ? to : extents.get(PAGE - 1).end();
    return extents;
  }
}
