package pgnfs.tree;

import java.time.Instant;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import pgnfs.fs.AttributeUpdate;
import pgnfs.fs.Attributes;
import pgnfs.fs.Caller;
import pgnfs.fs.Changed;
import pgnfs.fs.FileType;
import pgnfs.fs.FsError;
import pgnfs.fs.FsException;
import pgnfs.fs.InodeId;
import pgnfs.fs.NewTime;

/** The rules of chmod, chown, truncate and utimes. */
public final class AttributeChanges {
  private AttributeChanges() {}

  public static Changed set(Draft draft, Caller caller, InodeId id, AttributeUpdate update) {
    Inode file = draft.file(id);
    Attributes before = file.attributes();
    if (update.guard() != null && !update.guard().equals(before.ctime())) {
      throw new FsException(FsError.GUARD_FAILED);
    }
    if (update.isEmpty()) {
      return new Changed(before, before);
    }
    checkSize(caller, file, update.size());
    checkOwners(caller, file, update);
    if (update.mode() != null) {
      Permissions.requireControl(caller, file);
    }
    checkTimes(caller, file, update);

    Instant now = draft.now();
    InodeEditor next = file.edit().changed(now).mode(nextMode(caller, file, update));
    if (update.size() != null) {
      if (update.size() < before.size()) {
        draft.erase(file.number(), update.size(), before.size());
      }
      next.size(update.size()).mtime(now);
    }
    setOwnersAndTimes(next, update, now);
    Inode after = draft.put(next.done());
    if (update.size() != null) {
      draft.feed().written(after);
    }
    return new Changed(before, after.attributes());
  }

  static void checkSize(Caller caller, Inode file, @Nullable Long size) {
    if (size != null) {
      Permissions.requireWritable(caller, file.requireRegular());
      if (size < 0) {
        throw new FsException(FsError.FILE_TOO_BIG);
      }
    }
  }

  /** Only root gives a file away. Its owner may move it to one of the owner's own groups. */
  static void checkOwners(Caller caller, Inode inode, AttributeUpdate update) {
    if (caller.isRoot() || (update.uid() == null && update.gid() == null)) {
      return;
    }
    Permissions.requireControl(caller, inode);
    Attributes file = inode.attributes();
    int uid = Objects.requireNonNullElse(update.uid(), file.uid());
    int gid = Objects.requireNonNullElse(update.gid(), file.gid());
    if (uid != file.uid() || (gid != file.gid() && !caller.isInGroup(gid))) {
      throw new FsException(FsError.NOT_PERMITTED);
    }
  }

  static void setOwnersAndTimes(InodeEditor next, AttributeUpdate update, Instant now) {
    if (update.uid() != null) {
      next.uid(update.uid());
    }
    if (update.gid() != null) {
      next.gid(update.gid());
    }
    if (update.atime() != null) {
      next.atime(resolve(update.atime(), now));
    }
    if (update.mtime() != null) {
      next.mtime(resolve(update.mtime(), now));
    }
  }

  private static void checkTimes(Caller caller, Inode file, AttributeUpdate update) {
    if (update.atime() instanceof NewTime.At || update.mtime() instanceof NewTime.At) {
      Permissions.requireControl(caller, file);
    } else if (update.atime() != null || update.mtime() != null) {
      Permissions.requireWritable(caller, file);
    }
  }

  private static int nextMode(Caller caller, Inode inode, AttributeUpdate update) {
    Attributes file = inode.attributes();
    if (file.type() == FileType.SYMLINK) {
      return file.mode();
    }
    if (update.mode() != null) {
      int gid = Objects.requireNonNullElse(update.gid(), file.gid());
      return Permissions.mayUseGroup(caller, gid) ? update.mode() : update.mode() & ~Mode.SETGID;
    }
    if (!inode.isDirectory() && (update.uid() != null || update.gid() != null)) {
      return Permissions.modeWithoutPrivileges(caller, inode);
    }
    return update.size() != null ? Permissions.modeAfterWrite(caller, inode) : file.mode();
  }

  private static Instant resolve(NewTime time, Instant now) {
    return time instanceof NewTime.At at ? Nanos.toInstant(Nanos.of(at.instant())) : now;
  }
}
