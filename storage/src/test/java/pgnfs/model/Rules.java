package pgnfs.model;

import static pgnfs.fs.FsError.ACCESS_DENIED;
import static pgnfs.fs.FsError.FILE_TOO_BIG;
import static pgnfs.fs.FsError.INVALID;
import static pgnfs.fs.FsError.IS_DIRECTORY;
import static pgnfs.fs.FsError.NOT_DIRECTORY;
import static pgnfs.fs.FsError.NOT_EMPTY;
import static pgnfs.fs.FsError.NOT_PERMITTED;
import static pgnfs.fs.FsError.XATTR_TOO_BIG;

import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import pgnfs.base.Bytes;
import pgnfs.fs.AttributeUpdate;
import pgnfs.fs.Caller;
import pgnfs.fs.FileSystem;
import pgnfs.fs.FileType;
import pgnfs.fs.FsError;
import pgnfs.fs.FsException;
import pgnfs.fs.NewTime;
import pgnfs.fs.Removal;
import pgnfs.fs.XattrName;

/** The checks that several of the model's calls share, each in Linux's order. */
final class Rules {
  private Rules() {}

  static void require(boolean condition, FsError otherwise) {
    if (!condition) {
      throw new FsException(otherwise);
    }
  }

  static void requireRegular(Node file) {
    require(!file.isDirectory(), IS_DIRECTORY);
    require(file.type == FileType.REGULAR, INVALID);
  }

  static void mayChangeEntries(Caller caller, Node directory) {
    require(directory.grants(caller, Node.WRITE), ACCESS_DENIED);
  }

  static void mayDelete(Caller caller, Node directory, Node file, Removal removal) {
    mayChangeEntries(caller, directory);
    require(
        !directory.has(Node.STICKY) || directory.isRuledBy(caller) || file.isRuledBy(caller),
        NOT_PERMITTED);
    require(removal != Removal.FILE || !file.isDirectory(), IS_DIRECTORY);
    require(removal != Removal.DIRECTORY || file.isDirectory(), NOT_DIRECTORY);
  }

  static void mayMove(Caller caller, Node source, Node file, Node target, @Nullable Node replaced) {
    mayDelete(caller, source, file, Removal.ANY);
    mayChangeEntries(caller, target);
    if (replaced != null) {
      mayDelete(caller, target, replaced, file.isDirectory() ? Removal.DIRECTORY : Removal.FILE);
    }
    if (file.isDirectory() && source != target) {
      mayChangeEntries(caller, file); // Its ".." changes.
    }
    require(replaced == null || replaced.entries.isEmpty(), NOT_EMPTY);
  }

  static void mayWrite(Caller caller, Node file) {
    require(file.isRuledBy(caller) || file.grants(caller, Node.WRITE), ACCESS_DENIED);
  }

  static void mayRead(Caller caller, Node file) {
    require(
        file.isRuledBy(caller)
            || file.grants(caller, Node.READ)
            || file.grants(caller, Node.EXECUTE),
        ACCESS_DENIED);
  }

  static void requireWithinLargestFile(long offset, long length) {
    require(offset >= 0 && length >= 0 && offset <= FileSystem.MAX_SIZE - length, FILE_TOO_BIG);
  }

  /** Unlike the contents, these give the owner no right beyond the mode. */
  static void mayChangeXattrs(Caller caller, Node file) {
    require(file.isDirectory() || file.type == FileType.REGULAR, NOT_PERMITTED);
    require(!file.isDirectory() || !file.has(Node.STICKY) || file.isRuledBy(caller), NOT_PERMITTED);
    require(file.grants(caller, Node.WRITE), ACCESS_DENIED);
  }

  static void requireRoomForXattr(Node file, XattrName name, Bytes value) {
    var next = new TreeMap<>(file.xattrs);
    next.put(name, value);
    int total =
        next.entrySet().stream()
            .mapToInt(each -> each.getKey().bytes().length() + each.getValue().length())
            .sum();
    require(
        value.length() <= FileSystem.MAX_XATTR_VALUE
            && next.size() <= FileSystem.MAX_XATTRS
            && total <= FileSystem.MAX_XATTR_TOTAL,
        XATTR_TOO_BIG);
  }

  static void mayUpdate(Caller caller, Node file, AttributeUpdate update) {
    if (update.size() != null) {
      requireRegular(file);
      mayWrite(caller, file);
      require(update.size() >= 0, FILE_TOO_BIG);
    }
    boolean needsOwner =
        update.uid() != null
            || update.gid() != null
            || update.mode() != null
            || update.atime() instanceof NewTime.At
            || update.mtime() instanceof NewTime.At
            || update.birthTime() != null;
    require(!needsOwner || file.isRuledBy(caller), NOT_PERMITTED);
    mayAssign(caller, update, file.gid);
    if (update.atime() != null || update.mtime() != null) {
      mayWrite(caller, file);
    }
  }

  /** Only root gives a file away, or moves it to a group that the caller is not in. */
  static void mayAssign(Caller caller, AttributeUpdate update, int presentGid) {
    if (!caller.isRoot()) {
      require(update.uid() == null || update.uid() == caller.uid(), NOT_PERMITTED);
      require(
          update.gid() == null || update.gid() == presentGid || caller.isInGroup(update.gid()),
          NOT_PERMITTED);
    }
  }
}
