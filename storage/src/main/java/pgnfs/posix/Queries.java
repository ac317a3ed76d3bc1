package pgnfs.posix;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Iterators;
import java.util.ArrayList;
import java.util.List;
import pgnfs.fs.Access;
import pgnfs.fs.Attributes;
import pgnfs.fs.Caller;
import pgnfs.fs.FileType;
import pgnfs.fs.Found;
import pgnfs.fs.FsError;
import pgnfs.fs.FsException;
import pgnfs.fs.InodeId;
import pgnfs.fs.Name;
import pgnfs.fs.Page;
import pgnfs.fs.Rights;
import pgnfs.fs.View;
import pgnfs.model.Chunk;
import pgnfs.model.DirtyChunk;
import pgnfs.model.DirtyFile;
import pgnfs.model.Entry;
import pgnfs.model.EntryPage;
import pgnfs.model.Extent;
import pgnfs.model.Inode;
import pgnfs.model.Mode;
import pgnfs.model.Run;

/** The calls that change nothing. */
public final class Queries {
  /** A read ends early after this many extents, which bounds its memory. */
  private static final int MAX_READ_EXTENTS = 16_384;

  private Queries() {}

  public static Found lookup(Rows rows, Caller caller, InodeId directoryId, Name name) {
    Inode directory = rows.searchable(caller, directoryId);
    Inode file = rows.referenced(rows.existing(directory, name).inode());
    return new Found(file.attributes(), directory.attributes());
  }

  public static Found parent(Rows rows, Caller caller, InodeId directoryId) {
    Inode directory = rows.searchable(caller, directoryId);
    return new Found(rows.referenced(directory.parent()).attributes(), directory.attributes());
  }

  public static Access access(Rows rows, Caller caller, InodeId id) {
    Inode file = rows.file(id);
    int possible = rows.view().isLive() ? Access.TOLD : Rights.ofMode(Mode.READ_AND_EXECUTE);
    return new Access(file.attributes(), Permissions.rightsOf(caller, file) & possible);
  }

  public static Inode link(Rows rows, InodeId id) {
    Inode link = rows.file(id);
    if (link.attributes().type() != FileType.SYMLINK) {
      throw new FsException(FsError.INVALID);
    }
    return link;
  }

  public static Page list(
      PublishedRows rows, Caller caller, InodeId id, long afterCookie, int limit) {
    Inode directory = rows.directory(id);
    Permissions.require(caller, directory, Rights.READ);
    // A cookie is unsigned, so a negative one lies beyond every entry.
    EntryPage page =
        directory.entries() == 0 || afterCookie < 0
            ? new EntryPage(List.of(), true)
            : rows.entries(directory.number(), afterCookie, limit);
    List<Page.Item> items = new ArrayList<>(page.entries().size());
    for (Entry entry : page.entries()) {
      Attributes file = rows.referenced(entry.inode()).attributes();
      items.add(new Page.Item(entry.cookie(), entry.name(), file));
    }
    boolean searchable = Permissions.grants(caller, directory, Rights.EXECUTE);
    View view = rows.view();
    long parent =
        directory.number() == view.top()
            ? View.SNAPSHOTS.fileId(view.top())
            : view.fileId(directory.parent());
    return new Page(directory.attributes(), parent, searchable, items, page.last());
  }

  public static ReadPlan read(
      PublishedRows rows, Caller caller, InodeId id, long offset, int length) {
    Inode file = rows.file(id).requireRegular();
    Permissions.requireReadable(caller, file);
    long size = file.attributes().size();
    long from = offset < 0 ? size : Math.min(offset, size);
    long to = from + Math.min(length, size - from);
    List<Extent> extents = new ArrayList<>();
    List<Run> buffered = new ArrayList<>();
    if (from < to) {
      Inode stored = requireNonNull(rows.storedInode(file.number()));
      var scan = new ExtentScan(rows, stored, from, to);
      Iterators.addAll(extents, Iterators.limit(scan, MAX_READ_EXTENTS));
      to = scan.hasNext() ? requireNonNull(scan.next()).start() : to;
      DirtyFile dirty = rows.dirty(file.number());
      for (long index = Chunk.indexOf(from); index <= Chunk.indexOf(to - 1); index++) {
        DirtyChunk writes = dirty == null ? null : dirty.chunks().get(index);
        if (writes != null) {
          buffered.addAll(writes.writes());
        }
      }
    }
    return new ReadPlan(file.attributes(), from, (int) (to - from), extents, buffered);
  }
}
