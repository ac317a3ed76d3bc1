package pgnfs.posix;

import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import pgnfs.base.Bytes;
import pgnfs.fs.Caller;
import pgnfs.fs.Changed;
import pgnfs.fs.FileOffset;
import pgnfs.fs.FsError;
import pgnfs.fs.FsException;
import pgnfs.model.Chunk;
import pgnfs.model.Extent;
import pgnfs.model.Inode;

/**
 * The rule of fallocate(2). It maps the holes of a range onto one blob of zeros. So they count as
 * used, and a write there is an overwrite, which no quota refuses.
 */
public final class Allocation {
  /** A part ends after this many extents, found or added. That bounds its turn in the writer. */
  private static final int MAX_EXTENTS = 16_384;

  /** A client writes back whole pages, so the rest of those at a range's ends is allocated too. */
  private static final int PAGE = 4096;

  private Allocation() {}

  /** The first so many bytes of a range, which one commit has allocated. */
  public record Part(long count, Changed change) {}

  private record Hole(long start, int length) {}

  /**
   * Allocates the start of a range, unless the whole is sure not to fit.
   *
   * @param free the bytes that the volume reports as free, which may be those of the disk
   */
  public static Part next(Draft draft, Caller caller, FileOffset start, long length, long free) {
    Inode file = Writes.writable(draft, caller, start.file(), start.offset());
    long end = Ranges.endOf(start.offset(), length);
    if (length == 0) {
      return new Part(0, new Changed(file.attributes(), file.attributes()));
    }
    long atLeast =
        Math.max(length - file.attributes().used(), Holes.beyondEnd(file, start.offset(), end));
    if (atLeast > free) {
      throw new FsException(FsError.NO_SPACE);
    }
    // What is buffered counts, and nothing may be flushed before the last check.
    List<Hole> holes = new ArrayList<>();
    long last = end + Math.min(-end & (PAGE - 1), Math.max(0, file.attributes().size() - end));
    long reached = Math.min(end, findHoles(draft, file, start.offset() & -PAGE, last, holes));
    draft.quota().requireBytes(Math.max(atLeast, holes.stream().mapToLong(Hole::length).sum()));
    draft.requireUndelegated(caller, file);
    if (!holes.isEmpty()) {
      int longest = holes.stream().mapToInt(Hole::length).max().orElseThrow();
      long zeros = draft.addBlob(Bytes.wrap(new byte[longest]));
      draft.map(
          file.number(),
          holes.stream().map(hole -> new Extent(hole.start(), hole.length(), zeros, 0)).toList());
    }
    long size = Math.max(file.attributes().size(), reached);
    return new Part(reached - start.offset(), Ranges.modify(draft, caller, file, size));
  }

  /** Adds the holes from an offset on, each within a chunk, and returns how far it has looked. */
  private static long findHoles(Draft draft, Inode file, long from, long to, List<Hole> holes) {
    Iterator<Extent> extents = draft.extents(file.number()).within(from, to);
    Extent next = extents.hasNext() ? extents.next() : null;
    long at = from;
    for (int met = 0; at < to && met + holes.size() < MAX_EXTENTS; met++) {
      if (next != null && next.start() <= at) {
        at = next.end();
        next = extents.hasNext() ? extents.next() : null;
      } else {
        long count =
            Math.min((next == null ? to : next.start()) - at, Chunk.SIZE - at % Chunk.SIZE);
        for (var range : Holes.unbuffered(draft, file, at, at + count).asRanges()) {
          holes.add(
              new Hole(
                  range.lowerEndpoint(), (int) (range.upperEndpoint() - range.lowerEndpoint())));
        }
        at += count;
      }
    }
    return at;
  }
}
