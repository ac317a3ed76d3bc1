package pgnfs.tree;

import pgnfs.fs.Attributes;
import pgnfs.fs.Caller;
import pgnfs.fs.FsError;
import pgnfs.fs.FsException;

/** Who may do what to a file. The rules are those of Linux. */
final class Permissions {
  private Permissions() {}

  static boolean grants(Caller caller, Inode inode, int wanted) {
    Attributes file = inode.attributes();
    if (caller.isRoot()) {
      return !Mode.has(wanted, Mode.EXECUTE)
          || inode.isDirectory()
          || (file.mode() & Mode.ANY_EXECUTE) != 0;
    }
    if (caller.uid() == file.uid()) {
      return Mode.has(file.mode() >> 6, wanted);
    }
    return Mode.has(caller.isInGroup(file.gid()) ? file.mode() >> 3 : file.mode(), wanted);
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

  /** The owner is let through, because it may have opened the file under an earlier mode. */
  static void requireWritable(Caller caller, Inode file) {
    if (!controls(caller, file)) {
      require(caller, file, Mode.WRITE);
    }
  }

  static void requireReadable(Caller caller, Inode file) {
    if (!controls(caller, file) && !grants(caller, file, Mode.EXECUTE)) {
      require(caller, file, Mode.READ);
    }
  }

  /** Checks that the caller may take the file's name out of the directory. */
  static void requireRemovable(Caller caller, Inode directory, Inode file) {
    require(caller, directory, Mode.WRITE);
    if (Mode.has(directory.attributes().mode(), Mode.STICKY) && !controls(caller, directory)) {
      requireControl(caller, file);
    }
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
