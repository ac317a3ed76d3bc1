package pgnfs.posix;

import java.util.Objects;
import pgnfs.fs.Acl;
import pgnfs.fs.Attributes;
import pgnfs.fs.Caller;
import pgnfs.fs.FsError;
import pgnfs.fs.FsException;
import pgnfs.fs.Rights;
import pgnfs.model.Inode;
import pgnfs.model.Mode;

/**
 * Who may do what to a file. The rules are those of Linux, and with an ACL those of RFC 8881 6.2.1.
 * What is wanted is given as bits of {@link Rights}.
 */
final class Permissions {
  private Permissions() {}

  /** Returns all that the mode or the ACL grants. An owner may do more: see {@link #controls}. */
  static int rightsOf(Caller caller, Inode inode) {
    Attributes file = inode.attributes();
    if (caller.isRoot()) {
      return inode.isDirectory() || isProgram(file) ? Rights.ALL : Rights.ALL & ~Rights.EXECUTE;
    }
    if (file.acl() != null) {
      Acl.Verdict verdict = file.acl().judge(caller, file);
      return complete(verdict.allowed(), verdict.denied());
    }
    int shift = caller.uid() == file.uid() ? 6 : caller.isInGroup(file.gid()) ? 3 : 0;
    return complete(Rights.ofMode(file.mode() >> shift), 0);
  }

  /**
   * Unless they are denied, extended attributes go with the contents, since Linux's own server
   * never mentions them in an ACL, and removing names goes with adding them (RFC 8881 6.2.1.3.2).
   */
  private static int complete(int allowed, int denied) {
    int implied =
        (Mode.has(allowed, Rights.READ) ? Rights.READ_XATTRS : 0)
            | (Mode.has(allowed, Rights.WRITE) ? Rights.WRITE_XATTRS | Rights.DELETE_CHILD : 0);
    return (allowed & ~(Rights.READ_XATTRS | Rights.WRITE_XATTRS)) | (implied & ~denied);
  }

  private static boolean isProgram(Attributes file) {
    return (file.mode() & Mode.ANY_EXECUTE) != 0
        || (file.acl() != null && Mode.has(file.acl().allowedToAny(), Rights.EXECUTE));
  }

  static boolean grants(Caller caller, Inode inode, int wanted) {
    return Mode.has(rightsOf(caller, inode), wanted);
  }

  static void require(Caller caller, Inode inode, int wanted) {
    if (!grants(caller, inode, wanted)) {
      throw new FsException(FsError.ACCESS_DENIED);
    }
  }

  static boolean controls(Caller caller, Inode inode) {
    return caller.isRoot() || caller.uid() == inode.attributes().uid();
  }

  static void requireControl(Caller caller, Inode inode) {
    if (!controls(caller, inode)) {
      throw new FsException(FsError.NOT_PERMITTED);
    }
  }

  /** Checks for something that the owner may always do, and that an ACL can allow to others. */
  static void requireControlOr(Caller caller, Inode inode, int right) {
    if (!grants(caller, inode, right)) {
      requireControl(caller, inode);
    }
  }

  /** The owner is let through, because it may have opened the file under an earlier mode. */
  static void requireWritable(Caller caller, Inode file) {
    if (!controls(caller, file)) {
      require(caller, file, Rights.WRITE);
    }
  }

  static void requireWritableAt(Caller caller, Inode file, long offset) {
    if (offset != file.attributes().size() || !grants(caller, file, Rights.APPEND)) {
      requireWritable(caller, file);
    }
  }

  static void requireReadable(Caller caller, Inode file) {
    if (!controls(caller, file) && !grants(caller, file, Rights.EXECUTE)) {
      require(caller, file, Rights.READ);
    }
  }

  /** Checks that the caller may give a name in the directory to a directory, or to another file. */
  static void requireAddable(Caller caller, Inode directory, boolean isDirectory) {
    require(caller, directory, isDirectory ? Rights.APPEND : Rights.WRITE);
  }

  /**
   * Checks that the caller may take the file's name out of the directory. Unlike in RFC 8881
   * 6.2.1.3.2, DELETE_CHILD yields to the sticky bit, which would otherwise often do nothing.
   */
  static void requireRemovable(Caller caller, Inode directory, Inode file) {
    Acl.Verdict onFile = verdict(caller, file);
    if (caller.isRoot() || Mode.has(onFile.allowed(), Rights.DELETE)) {
      return;
    }
    int onDirectory =
        Mode.has(onFile.denied(), Rights.DELETE)
            ? verdict(caller, directory).allowed()
            : rightsOf(caller, directory);
    if (!Mode.has(onDirectory, Rights.DELETE_CHILD)) {
      throw new FsException(FsError.ACCESS_DENIED);
    }
    if (Mode.has(directory.attributes().mode(), Mode.STICKY) && !controls(caller, directory)) {
      requireControl(caller, file);
    }
  }

  /** Returns what a file's ACL says in so many words. */
  private static Acl.Verdict verdict(Caller caller, Inode inode) {
    Attributes file = inode.attributes();
    return Objects.requireNonNullElse(file.acl(), Acl.EMPTY).judge(caller, file);
  }

  static boolean mayUseGroup(Caller caller, int gid) {
    return caller.isRoot() || caller.isInGroup(gid);
  }

  /** Returns the mode that is left after the caller has changed the file's contents. */
  static int modeAfterWrite(Caller caller, Inode file) {
    return caller.isRoot() ? file.attributes().mode() : modeWithoutPrivileges(caller, file);
  }

  /** Without group execution, setgid grants nothing, so a member of the group may keep it. */
  static int modeWithoutPrivileges(Caller caller, Inode inode) {
    Attributes file = inode.attributes();
    boolean keepsSetgid =
        !Mode.has(file.mode(), Mode.GROUP_EXECUTE) && mayUseGroup(caller, file.gid());
    return file.mode() & ~(keepsSetgid ? Mode.SETUID : Mode.SETUID | Mode.SETGID);
  }
}
