package pgnfs.posix;

import java.time.Instant;
import java.util.List;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import pgnfs.base.Nanos;
import pgnfs.fs.Attributes;
import pgnfs.fs.InodeId;
import pgnfs.fs.Name;
import pgnfs.fs.View;
import pgnfs.model.Chunk;
import pgnfs.model.DirtyFile;
import pgnfs.model.Entry;
import pgnfs.model.EntryPage;
import pgnfs.model.Extent;
import pgnfs.model.Inode;
import pgnfs.model.Mode;
import pgnfs.model.Xattrs;

/** Shows rows outside the live tree, by giving each inode the id that it has there. */
public record ViewedRows(PublishedRows rows, View view, UnaryOperator<Inode> relabel)
    implements PublishedRows {
  /**
   * Shows the rows of a point in history.
   *
   * @param changeSet that of the log's row there. It goes into each generation, so that no id names
   *     another state should the database go back in time and use the position again
   */
  public static ViewedRows past(PublishedRows rows, View view, long changeSet) {
    return new ViewedRows(
        rows,
        view,
        inode ->
            inode
                .edit()
                .id(
                    new InodeId(
                        inode.number(), inode.attributes().id().generation() ^ changeSet, view))
                .done());
  }

  /**
   * Shows each live directory as its {@code .snapshots}.
   *
   * @param listChanged when the list of snapshots last changed
   */
  public static ViewedRows snapshots(PublishedRows rows, Instant listChanged) {
    return new ViewedRows(
        rows,
        View.SNAPSHOTS,
        inode -> {
          Attributes live = inode.attributes();
          var id = new InodeId(inode.number(), live.id().generation(), View.SNAPSHOTS);
          return inode
              .edit()
              .id(id)
              .mode(live.mode() & Mode.READ_AND_EXECUTE)
              .acl(inode.acl() == null ? null : inode.acl().within(Mode.READ_AND_EXECUTE & 7))
              .addLinks(1 - live.links()) // To find(1), one link says that the count is not known.
              .xattrBytes(0)
              // A sum moves with either part, even if a wrong clock has put the other far ahead.
              .after(live.change() + Nanos.of(listChanged))
              .modified(listChanged)
              .done();
        });
  }

  @Override
  public @Nullable Inode storedInode(long number) {
    Inode inode = rows.storedInode(number);
    return inode == null ? null : relabel.apply(inode);
  }

  @Override
  public @Nullable DirtyFile dirty(long number) {
    return null;
  }

  @Override
  public @Nullable Entry entry(long directory, Name name) {
    return rows.entry(directory, name);
  }

  @Override
  public Xattrs xattrs(Inode file) {
    return rows.xattrs(file);
  }

  @Override
  public EntryPage entries(long directory, long afterCookie, int limit) {
    return rows.entries(directory, afterCookie, limit);
  }

  @Override
  public Chunk chunk(Inode stored, long index) {
    return rows.chunk(stored, index);
  }

  @Override
  public List<Extent> extents(long inode, long from, long to, int limit) {
    return rows.extents(inode, from, to, limit);
  }

  @Override
  public long bytesIn(long inode, long from, long to) {
    return rows.bytesIn(inode, from, to);
  }
}
