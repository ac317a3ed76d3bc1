package pgnfs.posix;

import java.util.List;
import org.jspecify.annotations.Nullable;
import pgnfs.base.Bytes;
import pgnfs.fs.Caller;
import pgnfs.fs.Changed;
import pgnfs.fs.FileSystem;
import pgnfs.fs.FileType;
import pgnfs.fs.FsError;
import pgnfs.fs.FsException;
import pgnfs.fs.InodeId;
import pgnfs.fs.Rights;
import pgnfs.fs.XattrMode;
import pgnfs.fs.XattrName;
import pgnfs.model.Inode;
import pgnfs.model.Mode;
import pgnfs.model.Xattrs;

/** The rules for extended attributes, which are those of Linux's "user" namespace. */
public final class XattrRules {
  private XattrRules() {}

  public static Bytes get(Rows rows, Caller caller, InodeId id, XattrName name) {
    Inode file = rows.file(id);
    Permissions.require(caller, file, Rights.READ_XATTRS);
    Bytes value = rows.xattrs(file).values().get(name);
    if (value == null) {
      throw new FsException(FsError.NO_XATTR);
    }
    return value;
  }

  public static List<XattrName> list(Rows rows, Caller caller, InodeId id) {
    Inode file = rows.file(id);
    Permissions.require(caller, file, Rights.READ_XATTRS);
    return rows.xattrs(file).values().keySet().asList();
  }

  /** Sets an attribute, or with null removes it. */
  public static Changed set(
      Draft draft,
      Caller caller,
      InodeId id,
      XattrName name,
      @Nullable Bytes value,
      XattrMode mode) {
    Inode file = draft.file(id);
    checkWritable(caller, file);
    Xattrs old = draft.xattrs(file);
    boolean exists = old.values().containsKey(name);
    if (mode == (exists ? XattrMode.CREATE : XattrMode.REPLACE)) {
      throw new FsException(exists ? FsError.EXISTS : FsError.NO_XATTR);
    }
    if (value != null && value.length() > FileSystem.MAX_XATTR_VALUE) {
      throw new FsException(FsError.XATTR_TOO_BIG);
    }
    Xattrs next = old.with(name, value == null ? null : value.compact());
    requireFits(next);
    draft.quota().requireBytes((long) next.bytes() - old.bytes());
    draft.requireUndelegated(caller, file);
    return replace(draft, file, old, next);
  }

  /** Gives a file other attributes, if they fit. */
  static Changed replace(Draft draft, Inode file, Xattrs old, Xattrs next) {
    requireFits(next);
    draft.replaceXattrs(file.number(), old, next);
    Inode changed = draft.put(file.edit().xattrBytes(next.bytes()).changed(draft.now()).done());
    draft.feed().attributesChanged(changed);
    return new Changed(file.attributes(), changed.attributes());
  }

  private static void requireFits(Xattrs all) {
    if (!all.fit()) {
      throw new FsException(FsError.XATTR_TOO_BIG);
    }
  }

  /**
   * The permissions of other files, and of a sticky directory, say nothing of who owns the space.
   */
  private static void checkWritable(Caller caller, Inode file) {
    if (!file.isDirectory() && file.attributes().type() != FileType.REGULAR) {
      throw new FsException(FsError.NOT_PERMITTED);
    }
    if (file.isDirectory() && Mode.has(file.attributes().mode(), Mode.STICKY)) {
      Permissions.requireControl(caller, file);
    }
    Permissions.require(caller, file, Rights.WRITE_XATTRS);
  }
}
