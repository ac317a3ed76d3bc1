package pgnfs.access;

import java.util.List;
import org.jspecify.annotations.Nullable;
import pgnfs.base.Bytes;
import pgnfs.export.Verdict;
import pgnfs.fs.Access;
import pgnfs.fs.Attributes;
import pgnfs.fs.Caller;
import pgnfs.fs.FileOffset;
import pgnfs.fs.FileSystem;
import pgnfs.fs.Found;
import pgnfs.fs.FsError;
import pgnfs.fs.FsException;
import pgnfs.fs.InodeId;
import pgnfs.fs.Name;
import pgnfs.fs.Page;
import pgnfs.fs.XattrName;
import pgnfs.handle.FileHandle;

/**
 * A file that a call names, in its volume, with what the export rules make of that call.
 *
 * @param client the name of the machine that calls, if it can have delegations
 */
public record Target(FileSystem volume, InodeId inode, Verdict verdict, @Nullable Bytes client) {
  public Target(FileSystem volume, InodeId inode, Verdict verdict) {
    this(volume, inode, verdict, null);
  }

  /** Returns who the call acts as, after squashing. */
  public Caller caller() {
    Caller user = verdict.grant().caller();
    return client == null ? user : user.on(client);
  }

  public FileHandle handle() {
    return new FileHandle(volume.id(), inode);
  }

  public Attributes attributes() {
    return volume.attributes(inode);
  }

  public FileOffset at(long offset) {
    return new FileOffset(inode, offset);
  }

  public boolean isReadOnly() {
    return verdict.grant().isReadOnly(inode);
  }

  /** Tells whether a name or a range may go from one file to the other. */
  public boolean isInExportOf(Target other) {
    return volume.id().equals(other.volume.id())
        && verdict.scope().export().equals(other.verdict.scope().export());
  }

  // What follows is all that a call can learn of a directory. So only here does a passage differ.

  public Found lookup(Name name) {
    return isPassage() ? passage().lookup(name) : volume.lookup(caller(), inode, name);
  }

  public Found parent() {
    return isPassage() ? passage().parent() : volume.parent(caller(), inode);
  }

  public Page list(long afterCookie, int limit) {
    return isPassage()
        ? passage().list(afterCookie)
        : volume.list(caller(), inode, afterCookie, limit);
  }

  public Access access() {
    return isPassage() ? passage().access() : volume.access(caller(), inode);
  }

  public List<XattrName> xattrNames() {
    return isPassage() ? List.of() : volume.xattrNames(caller(), inode);
  }

  public Bytes xattr(XattrName name) {
    if (isPassage()) {
      throw new FsException(FsError.NO_XATTR);
    }
    return volume.xattr(caller(), inode, name);
  }

  public boolean isPassage() {
    return verdict.scope().isPassage();
  }

  private Passage passage() {
    return new Passage(volume, inode, verdict.scope().onward());
  }
}
