package pgnfs.posix;

import java.time.Instant;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import pgnfs.base.Nanos;
import pgnfs.fs.AttributeUpdate;
import pgnfs.fs.Attributes;
import pgnfs.fs.Caller;
import pgnfs.fs.Changed;
import pgnfs.fs.FileType;
import pgnfs.fs.FsError;
import pgnfs.fs.FsException;
import pgnfs.fs.InodeId;
import pgnfs.fs.NewTime;
import pgnfs.fs.Rights;
import pgnfs.model.Inode;
import pgnfs.model.InodeEditor;
import pgnfs.model.Mode;

/** The rules of chmod, setting an ACL, chown, truncate and utimes. */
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
    boolean protects = update.mode() != null || update.acl() != null;
    if (protects) {
      Permissions.requireControlOr(caller, file, Rights.WRITE_ACL);
    }
    checkTimes(caller, file, update);

    Instant now = draft.now();
    InodeEditor next = file.edit().changed(now);
    if (before.type() == FileType.SYMLINK) {
      protectSymlink(next, update);
    } else if (protects) {
      Protection given = Protection.changed(file, update);
      next.mode(allowedMode(caller, file, update, given.mode())).acl(given.acl());
    } else {
      next.mode(remainingMode(caller, file, update));
    }
    draft.requireUndelegated(caller, file);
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
    draft.feed().noteProtection(file, after);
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

  /**
   * A symbolic link's mode never changes, and an ACL that is no more than a mode is ignored too.
   */
  static void protectSymlink(InodeEditor next, AttributeUpdate update) {
    if (update.acl() != null) {
      update.acl().requireFits(FileType.SYMLINK);
    }
    next.mode(Mode.PERMISSIONS);
  }

  /**
   * Only root gives a file away. Its owner, and whoever has WRITE_OWNER, may take it and move it to
   * one of their own groups.
   */
  static void checkOwners(Caller caller, Inode inode, AttributeUpdate update) {
    if (caller.isRoot() || (update.uid() == null && update.gid() == null)) {
      return;
    }
    Permissions.requireControlOr(caller, inode, Rights.WRITE_OWNER);
    Attributes file = inode.attributes();
    int uid = Objects.requireNonNullElse(update.uid(), file.uid());
    int gid = Objects.requireNonNullElse(update.gid(), file.gid());
    if ((uid != file.uid() && uid != caller.uid())
        || (gid != file.gid() && !caller.isInGroup(gid))) {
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
    if (update.atime() != null || update.mtime() != null) {
      next.verifier(null); // A client sets them once it has the reply to its exclusive create.
    }
    if (update.birthTime() != null) {
      next.birthTime(storable(update.birthTime()));
    }
  }

  private static void checkTimes(Caller caller, Inode file, AttributeUpdate update) {
    if (update.atime() instanceof NewTime.At
        || update.mtime() instanceof NewTime.At
        || update.birthTime() != null) {
      Permissions.requireControlOr(caller, file, Rights.WRITE_ATTRIBUTES);
    } else if ((update.atime() != null || update.mtime() != null)
        && !Permissions.grants(caller, file, Rights.WRITE_ATTRIBUTES)) {
      Permissions.requireWritable(caller, file);
    }
  }

  /** Takes from a new mode the set-id bits that the caller may not give or leave. */
  private static int allowedMode(Caller caller, Inode inode, AttributeUpdate update, int mode) {
    Attributes file = inode.attributes();
    int kept = mode;
    if (update.mode() == null) {
      kept &= remainingMode(caller, inode, update) | Mode.PERMISSIONS;
    }
    // WRITE_ACL must not be a way to run a program as its owner.
    if (!Permissions.controls(caller, inode)) {
      kept &= ~Mode.SETUID;
    }
    // An ACL can let others run a program, as a mode can. A directory's bit gives no privilege.
    boolean isExempt = update.mode() == null && inode.isDirectory();
    int gid = Objects.requireNonNullElse(update.gid(), file.gid());
    return isExempt || Permissions.mayUseGroup(caller, gid) ? kept : kept & ~Mode.SETGID;
  }

  /** Returns what a new owner or size leaves of the file's mode. */
  private static int remainingMode(Caller caller, Inode inode, AttributeUpdate update) {
    Attributes file = inode.attributes();
    if (!inode.isDirectory() && (update.uid() != null || update.gid() != null)) {
      return Permissions.modeWithoutPrivileges(caller, inode);
    }
    return update.size() != null ? Permissions.modeAfterWrite(caller, inode) : file.mode();
  }

  private static Instant resolve(NewTime time, Instant now) {
    return time instanceof NewTime.At at ? storable(at.instant()) : now;
  }

  private static Instant storable(Instant time) {
    return Nanos.toInstant(Nanos.of(time));
  }
}
