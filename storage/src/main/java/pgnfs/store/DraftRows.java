package pgnfs.store;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Sets;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import pgnfs.base.Bytes;
import pgnfs.db.Sql;
import pgnfs.fs.Attributes;
import pgnfs.fs.VolumeId;
import pgnfs.model.Blob;
import pgnfs.model.Chunk;
import pgnfs.model.Edit;
import pgnfs.model.Entry;
import pgnfs.model.Event;
import pgnfs.model.Extent;
import pgnfs.model.Inode;
import pgnfs.model.Xattrs;
import pgnfs.posix.Draft;
import pgnfs.posix.ExtentDraft;

/** A draft as the rows to insert, update and delete. */
final class DraftRows {
  /** A blob, and whether deduplication may find it. */
  record NewBlob(long id, StoredBlob stored, boolean indexed) {}

  final RowList newInodes = new RowList();
  final RowList changedInodes = new RowList();
  final List<Long> changedNumbers = new ArrayList<>();
  final List<Long> newNumbers = new ArrayList<>();
  final List<Long> goneNumbers = new ArrayList<>();
  final List<Long> orphans = new ArrayList<>();
  final RowList goneEntries = new RowList();
  final RowList newEntries = new RowList();
  final RowList goneXattrs = new RowList();
  final RowList newXattrs = new RowList();
  final RowList erased = new RowList();
  final RowList goneExtents = new RowList();
  final RowList changedExtents = new RowList();
  final RowList newExtents = new RowList();
  final RowList changes = new RowList();
  final List<NewBlob> blobs = new ArrayList<>();
  final List<Long> endedUploads;

  /** Whether PostgreSQL should try to compress the blobs. */
  final boolean packs;

  private final VolumeId volume;
  private final long since;

  /** Whether a deleted file has extents or is an orphan. */
  private boolean leavesRemains;

  DraftRows(VolumeId volume, Draft draft, LogRow row, boolean packs) {
    this.volume = volume;
    this.packs = packs;
    endedUploads = draft.extents().endedUploads();
    since = row.position();
    long cursor = row.cursor() - draft.feed().events().size();
    for (Event event : draft.feed().events()) {
      changes
          .row(volume.value())
          .add(++cursor)
          .add(row.time())
          .add(event.inode())
          .addWord(event.kind().name().toLowerCase(Locale.ROOT))
          .addWord(String.valueOf(InodeRow.letter(event.type())))
          .add(event.path())
          .add(event.oldPath());
    }
    draft.inodes().forEach(this::addInode);
    for (Edit<Entry> edit : draft.entries().values()) {
      addEntry(goneEntries, edit.before());
      addEntry(newEntries, edit.after());
    }
    draft.xattrEdits().forEach(this::addXattrs);
    for (ExtentDraft.Erased range : draft.extents().erased()) {
      // The database decides when the extents of a deleted file go.
      if (draft.storedInode(range.inode()) != null) {
        erased
            .row(range.inode())
            .add(Chunk.startOf(range.firstChunk()))
            .add(Chunk.startOf(range.endChunk()) - 1);
      }
    }
    draft.extents().forEachChunk((key, edit) -> addChunk(key.inode(), edit));
  }

  void addBlob(Blob blob, VolumePolicy policy) {
    blobs.add(
        new NewBlob(
            blob.id(), StoredBlob.encode(blob.data(), policy.compression()), policy.dedup()));
  }

  /** Returns the text of an array of {@code new_blob}, whose ranges are of {@link #blobData}. */
  @Nullable String blobText() {
    var rows = new RowList();
    long first = 1;
    for (NewBlob blob : blobs) {
      StoredBlob stored = blob.stored();
      rows.row(blob.id())
          .add(stored.length())
          .add(stored.codec())
          .addWord(blob.indexed() ? "t" : "f")
          .add(stored.checksum())
          .add(stored.sums())
          .add(first)
          .add(stored.stored().length());
      first += stored.stored().length();
    }
    return rows.toText();
  }

  Object blobData() {
    return blobs.isEmpty()
        ? Sql.Null.BYTES
        : new Sql.Joined(blobs.stream().map(blob -> blob.stored().stored()).toList());
  }

  /**
   * Tells whether the rows are only blobs, inodes, entries and extents, which can be stored in any
   * order. A new entry may need the name or the cookie of one that goes.
   */
  boolean isPlain() {
    return !leavesRemains
        && endedUploads.isEmpty()
        && (goneEntries.size() == 0 || newEntries.size() == 0)
        && orphans.size() + goneXattrs.size() + newXattrs.size() + erased.size() + changes.size()
            == 0;
  }

  /** Counts the blobs, inodes, entries and extents. */
  int size() {
    return blobs.size()
        + newInodes.size()
        + changedInodes.size()
        + goneNumbers.size()
        + goneEntries.size()
        + newEntries.size()
        + goneExtents.size()
        + changedExtents.size()
        + newExtents.size();
  }

  private void addInode(long number, Edit<Inode> edit) {
    Inode after = edit.after();
    if (after != null && after.attributes().links() == 0) {
      orphans.add(number);
    }
    if (after == null) {
      if (edit.before() != null) {
        goneNumbers.add(number);
        Attributes gone = edit.before().attributes();
        leavesRemains |= gone.used() > 0 || gone.links() == 0;
      }
    } else if (edit.before() == null) {
      InodeRow.write(newInodes, volume, after, since);
      newNumbers.add(number);
    } else {
      InodeRow.write(changedInodes, volume, after, since);
      changedNumbers.add(number);
    }
  }

  private void addEntry(RowList rows, @Nullable Entry entry) {
    if (entry != null) {
      rows.row(volume.value())
          .add(entry.directory())
          .add(entry.cookie())
          .add(entry.inode())
          .add(entry.name().bytes())
          .add(since);
    }
  }

  private void addXattrs(long inode, Edit<Xattrs> edit) {
    var before = requireNonNull(edit.before()).values().entrySet();
    var after = requireNonNull(edit.after()).values().entrySet();
    for (var gone : Sets.difference(before, after)) {
      goneXattrs
          .row(volume.value())
          .add(inode)
          .add(gone.getKey().bytes())
          .add(Bytes.EMPTY)
          .add(since);
    }
    for (var added : Sets.difference(after, before)) {
      newXattrs
          .row(volume.value())
          .add(inode)
          .add(added.getKey().bytes())
          .add(added.getValue())
          .add(since);
    }
  }

  /** Walks the two ordered lists side by side. An extent's start is its key. */
  @SuppressWarnings("ReferenceEquality") // Most are the same objects, which then need not be read.
  private void addChunk(long inode, ExtentDraft.ChunkEdit edit) {
    List<Extent> before = edit.before().extents();
    int old = 0;
    // A cast would read each of them too, and miss the processor's cache.
    for (Object kept : edit.after().extents().toArray()) {
      if (old < before.size() && before.get(old) == kept) {
        old++;
        continue;
      }
      var extent = (Extent) kept;
      while (old < before.size() && before.get(old).start() < extent.start()) {
        addExtent(goneExtents, inode, before.get(old++));
      }
      if (old == before.size() || before.get(old).start() > extent.start()) {
        addExtent(newExtents, inode, extent);
      } else if (!before.get(old++).equals(extent)) {
        addExtent(changedExtents, inode, extent);
      }
    }
    before.subList(old, before.size()).forEach(extent -> addExtent(goneExtents, inode, extent));
  }

  private void addExtent(RowList rows, long inode, Extent extent) {
    rows.addExtent(volume.value(), inode, extent, since);
  }
}
