package pgnfs.posix;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import pgnfs.fs.Caller;
import pgnfs.fs.FsError;
import pgnfs.fs.FsException;
import pgnfs.fs.InodeId;
import pgnfs.fs.Name;
import pgnfs.fs.Rights;
import pgnfs.fs.View;
import pgnfs.model.DirtyFile;
import pgnfs.model.Entry;
import pgnfs.model.Inode;
import pgnfs.model.LastRead;
import pgnfs.model.Xattrs;

/** One consistent state of a volume, by key. */
public interface Rows {
  /** Returns the file's row, without the effect of buffered writes. */
  @Nullable Inode storedInode(long number);

  @Nullable DirtyFile dirty(long number);

  @Nullable Entry entry(long directory, Name name);

  Xattrs xattrs(Inode file);

  /** Returns a file's access time, if that is later than its row's. */
  default @Nullable LastRead lastRead(long number) {
    return null;
  }

  /** Returns the file as clients see it. */
  default @Nullable Inode visibleInode(long number) {
    LastRead read = lastRead(number); // First, as it is forgotten once the row has it.
    DirtyFile dirty = dirty(number);
    Inode inode = dirty != null ? dirty.inode() : storedInode(number);
    return read == null || inode == null ? inode : read.over(inode);
  }

  default View view() {
    return View.LIVE;
  }

  /** Returns a directory and those above it, from the bottom up and without the root. */
  default List<Inode> ancestry(Inode directory) {
    Map<Long, Inode> seen = new LinkedHashMap<>();
    for (Inode at = directory; at.number() != Inode.ROOT; at = referenced(at.parent())) {
      if (seen.put(at.number(), at) != null) {
        throw new IllegalStateException("directory " + at.number() + " is its own ancestor");
      }
    }
    return List.copyOf(seen.values());
  }

  /**
   * Returns a file that a client names. Only a change brings a file of another view to these rows.
   */
  default Inode file(InodeId id) {
    if (!id.view().equals(view())) {
      throw new FsException(FsError.READ_ONLY);
    }
    Inode inode = visibleInode(id.number());
    if (inode == null || !inode.attributes().id().equals(id)) {
      throw new FsException(FsError.STALE);
    }
    return inode;
  }

  /** Returns a file that another row names, so that its absence is damage. */
  default Inode referenced(long number) {
    Inode inode = visibleInode(number);
    if (inode == null) {
      throw new IllegalStateException("inode " + number + " is referred to but missing");
    }
    return inode;
  }

  /** Returns a directory that the caller may look names up in. */
  default Inode searchable(Caller caller, InodeId id) {
    Inode directory = directory(id);
    Permissions.require(caller, directory, Rights.EXECUTE);
    return directory;
  }

  default Inode directory(InodeId id) {
    Inode directory = file(id);
    if (!directory.isDirectory()) {
      throw new FsException(FsError.NOT_DIRECTORY);
    }
    return directory;
  }

  default @Nullable Entry find(Inode directory, Name name) {
    return directory.entries() == 0 ? null : entry(directory.number(), name);
  }

  default Entry existing(Inode directory, Name name) {
    Entry entry = find(directory, name);
    if (entry == null) {
      throw new FsException(FsError.NOT_FOUND);
    }
    return entry;
  }
}
