package pgnfs.posix;

import com.google.common.collect.Iterators;
import com.google.common.collect.Lists;
import com.google.common.primitives.UnsignedLongs;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import pgnfs.fs.Caller;
import pgnfs.fs.Changed;
import pgnfs.fs.Copied;
import pgnfs.fs.FileOffset;
import pgnfs.fs.FileSystem;
import pgnfs.fs.FsError;
import pgnfs.fs.FsException;
import pgnfs.fs.Stability;
import pgnfs.fs.Written;
import pgnfs.model.Chunk;
import pgnfs.model.Extent;
import pgnfs.model.Inode;

/** The rules for changing a range of a file without writing to it. They touch extents only. */
public final class Ranges {
  /** The most extents that one copy takes, which bounds its memory and its turn in the writer. */
  static final int MAX_COPIED_EXTENTS = 16_384;

  private Ranges() {}

  public static Changed deallocate(Draft draft, Caller caller, FileOffset start, long length) {
    Inode file = Writes.writable(draft, caller, start.file(), start.offset());
    long size = file.attributes().size();
    if (length == 0 || start.offset() < 0 || start.offset() >= size) {
      return new Changed(file.attributes(), file.attributes());
    }
    draft.requireUndelegated(caller, file);
    long count = UnsignedLongs.min(length, size - start.offset());
    draft.erase(file.number(), start.offset(), start.offset() + count);
    return modify(draft, caller, file, size);
  }

  /**
   * Copies a range.
   *
   * @param past the rows of the source's view, or null if it is live
   */
  public static Copied copy(
      Draft draft,
      @Nullable PublishedRows past,
      Caller caller,
      FileOffset from,
      FileOffset to,
      long length) {
    Inode source = (past != null ? past : draft).file(from.file()).requireRegular();
    Inode target = Writes.writable(draft, caller, to.file(), to.offset());
    Permissions.requireReadable(caller, source);
    long size = source.attributes().size();
    if (from.offset() < 0 || length < 0 || length > size - from.offset()) {
      throw new FsException(FsError.INVALID);
    }
    endOf(to.offset(), length);
    if (from.file().equals(to.file()) && Math.abs(from.offset() - to.offset()) < length) {
      throw new FsException(FsError.INVALID);
    }
    var change = new Changed(target.attributes(), target.attributes());
    long count = 0;
    if (length > 0) {
      draft
          .quota()
          .requireBytes(
              Math.min(
                  source.attributes().used(),
                  Holes.atMostWithin(target, to.offset(), to.offset() + length)));
      draft.requireUndelegated(caller, target);
      long end = from.offset() + length;
      List<Extent> extents =
          past == null
              ? draft.extentsOf(source.number(), from.offset(), end, MAX_COPIED_EXTENTS)
              : Lists.newArrayList(
                  Iterators.limit(
                      new ExtentScan(past, source, from.offset(), end), MAX_COPIED_EXTENTS));
      count = share(draft, extents, from, to, length);
      change =
          modify(draft, caller, target, Math.max(target.attributes().size(), to.offset() + count));
    }
    return new Copied(count, new Written(change, Stability.STABLE, draft.epoch()));
  }

  /** Maps the target's range onto the source's blobs, and returns how far it got. */
  private static long share(
      Draft draft, List<Extent> extents, FileOffset from, FileOffset to, long length) {
    long count =
        extents.size() < MAX_COPIED_EXTENTS
            ? length
            : extents.get(extents.size() - 1).end() - from.offset();
    long shift = to.offset() - from.offset();
    List<Extent> moved = new ArrayList<>();
    for (Extent extent : extents) {
      var whole =
          new Extent(extent.start() + shift, extent.length(), extent.blob(), extent.blobOffset());
      long border = Chunk.startOf(Chunk.indexOf(whole.start()) + 1);
      moved.add(whole.clip(0, border));
      if (whole.end() > border) {
        moved.add(whole.clip(border, whole.end()));
      }
    }
    draft.erase(to.file().number(), to.offset(), to.offset() + count);
    draft.map(to.file().number(), moved);
    return count;
  }

  static long endOf(long offset, long length) {
    if (offset < 0 || length < 0 || length > FileSystem.MAX_SIZE - offset) {
      throw new FsException(FsError.FILE_TOO_BIG);
    }
    return offset + length;
  }

  /** These calls have no later commit, so like a stable write they wait for the disk. */
  static Changed modify(Draft draft, Caller caller, Inode file, long size) {
    int mode = Permissions.modeAfterWrite(caller, file);
    draft.requireDurable();
    Inode next = draft.put(file.edit().mode(mode).size(size).modified(draft.now()).done());
    draft.feed().written(next);
    return new Changed(file.attributes(), next.attributes());
  }
}
