package pgnfs.posix;

import java.util.Map;
import java.util.Optional;
import pgnfs.base.Bytes;
import pgnfs.fs.Attributes;
import pgnfs.fs.Caller;
import pgnfs.fs.Changed;
import pgnfs.fs.FsError;
import pgnfs.fs.FsException;
import pgnfs.fs.InodeId;
import pgnfs.fs.Stability;
import pgnfs.fs.Written;
import pgnfs.model.DirtyChunk;
import pgnfs.model.DirtyFile;
import pgnfs.model.Inode;

/** The rules for writing to a file. */
public final class Writes {
  private Writes() {}

  /**
   * One write.
   *
   * @param chunks its bytes, as {@link DirtyChunk#cut} gives them
   */
  public record Request(long offset, int length, Map<Long, DirtyChunk> chunks) {
    public static Request of(long offset, Bytes data) {
      return new Request(offset, data.length(), DirtyChunk.cut(offset, data));
    }
  }

  /** Returns a file that the caller may write to at an offset. */
  public static Inode writable(Rows rows, Caller caller, InodeId id, long offset) {
    Inode file = rows.file(id).requireRegular();
    Permissions.requireWritableAt(caller, file, offset);
    return file;
  }

  public static Written write(
      Draft draft, Caller caller, InodeId id, Request request, Stability stability) {
    Inode file = writable(draft, caller, id, request.offset());
    Attributes before = file.attributes();
    if (request.offset() < 0 || (request.length() > 0 && request.chunks().isEmpty())) {
      throw new FsException(FsError.FILE_TOO_BIG);
    }
    if (request.length() == 0) {
      return new Written(new Changed(before, before), stability, draft.epoch());
    }
    int mode = Permissions.modeAfterWrite(caller, file);
    long end = request.offset() + request.length();
    long added = Holes.within(draft, file, request.offset(), end);
    draft.quota().requireBytes(added);
    draft.requireUndelegated(caller, file);
    long size = Math.max(before.size(), end);
    Inode next =
        file.edit()
            .mode(mode)
            .size(size)
            .used(Math.min(before.used() + added, size))
            .modified(draft.now())
            .done();
    DirtyFile dirty = draft.buffer(next, request.chunks());
    // A cleared setuid bit must not come back in a crash.
    if (stability == Stability.STABLE || mode != before.mode() || dirty.isCrowded()) {
      return flush(draft, before);
    }
    return new Written(
        new Changed(before, dirty.inode().attributes()), Stability.UNSTABLE, draft.epoch());
  }

  /** Returns a regular file's attributes, unless it has buffered writes. */
  public static Optional<Attributes> withoutBufferedWrites(Rows rows, InodeId id) {
    Attributes file = rows.file(id).requireRegular().attributes();
    return rows.dirty(id.number()) == null ? Optional.of(file) : Optional.empty();
  }

  public static Written commit(Draft draft, InodeId id) {
    return flush(draft, draft.file(id).requireRegular().attributes());
  }

  /** Stores a file's buffered writes, and tells the feed that a writer has closed it. */
  public static Written close(Draft draft, InodeId id) {
    Written written = commit(draft, id);
    draft.feed().closed(draft.file(id));
    return written;
  }

  private static Written flush(Draft draft, Attributes before) {
    draft.flush(before.id().number());
    draft.requireDurable();
    Attributes after = draft.file(before.id()).attributes();
    return new Written(new Changed(before, after), Stability.STABLE, draft.epoch());
  }
}
