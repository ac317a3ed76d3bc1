package pgnfs.posix;

import org.jspecify.annotations.Nullable;
import pgnfs.fs.FsError;
import pgnfs.fs.FsException;
import pgnfs.model.DirtyFile;
import pgnfs.model.Inode;
import pgnfs.model.Room;

/** Counts what a draft adds to a volume, and refuses what would not fit. */
final class Quota {
  private long bytes;
  private long files;

  Quota(Room room) {
    bytes = room.bytes();
    files = room.files();
  }

  /** A change that takes no room is never refused, so that a full volume can be emptied. */
  void requireBytes(long added) {
    if (added > Math.max(bytes, 0) && bytes < Room.AMPLE.bytes() / 2) {
      throw new FsException(FsError.NO_SPACE);
    }
  }

  void requireFile() {
    if (files < 1) {
      throw new FsException(FsError.NO_SPACE);
    }
  }

  void replace(@Nullable Inode current, @Nullable Inode next) {
    if (current != null) {
      bytes += current.chargedBytes();
      files++;
    }
    if (next != null) {
      bytes -= next.chargedBytes();
      files--;
    }
  }

  void replace(@Nullable DirtyFile current, @Nullable DirtyFile next) {
    bytes += DirtyFile.growthOf(current) - DirtyFile.growthOf(next);
  }
}
