package pgnfs.store;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.Objects.requireNonNull;

import com.google.common.collect.Range;
import com.google.common.collect.RangeSet;
import com.google.common.collect.Sets;
import com.google.common.collect.TreeRangeSet;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import pgnfs.base.Bytes;
import pgnfs.base.Nanos;
import pgnfs.db.Sql;
import pgnfs.fs.VolumeId;
import pgnfs.fs.XattrName;
import pgnfs.model.Blob;
import pgnfs.model.ChangeSet;
import pgnfs.model.Chunk;
import pgnfs.model.Compression;
import pgnfs.model.Edit;
import pgnfs.model.Entry;
import pgnfs.model.Event;
import pgnfs.model.Extent;
import pgnfs.model.ExtentChanges;
import pgnfs.model.Inode;
import pgnfs.model.Xattrs;

/** A {@link ChangeSet} as the rows to insert, update and delete. */
final class ChangeRows {
  final List<Long> changedNumbers = new ArrayList<>();

  /** The number and the access time of each file that gets nothing else. */
  final RowList accessed = new RowList();

  /** Whether PostgreSQL should try to compress the blobs. */
  final boolean compresses;

  private final RowList newInodes = new RowList();
  private final RowList changedInodes = new RowList();
  private final List<Long> goneInodes = new ArrayList<>();
  private final List<Long> orphans = new ArrayList<>();
  private final RowList goneEntries = new RowList();
  private final RowList newEntries = new RowList();
  private final RowList goneXattrs = new RowList();
  private final RowList newXattrs = new RowList();
  private final RowList erased = new RowList();
  private final RowList changedExtents = new RowList();
  private final RowList newExtents = new RowList();
  private final RowList events = new RowList();
  private final RowList blobs = new RowList();
  private final List<Bytes> blobData = new ArrayList<>();

  private final VolumeId volume;
  private final ChangeSet changes;
  private final LogRow row;
  private final boolean reusesExtents;

  /**
   * Encodes changes that are to be stored as a row of the log.
   *
   * @param isDirect whether they go straight into the tables, and not into the journal
   */
  ChangeRows(
      VolumeId volume,
      ChangeSet changes,
      LogRow row,
      VolumePolicy policy,
      boolean hasLz4,
      boolean isDirect) {
    this.volume = volume;
    this.changes = changes;
    this.row = row;
    compresses = hasLz4 && policy.compression() == Compression.AUTO;
    reusesExtents =
        isDirect && row.keep() == 0; // A row that history may want is moved there whole.
    changes.inodes().forEach((number, edit) -> addInode(edit, changes.extents().get(number)));
    changes.entries().values().forEach(this::addEntry);
    changes.xattrs().forEach(this::addXattrs);
    changes.extents().forEach(this::addExtents);
    addEvents(changes.events());
    addBlobs(changes.blobs(), policy);
  }

  /** Returns the arrays that {@code commit_changes} takes. Null stands for an empty one. */
  List<@Nullable Object> arrays() {
    return Arrays.asList(
        newInodes.toText(),
        changedInodes.toText(),
        RowList.arrayOf(goneInodes),
        RowList.arrayOf(orphans),
        goneEntries.column(0),
        goneEntries.column(1),
        removers(),
        newEntries.toText(),
        goneXattrs.column(0),
        goneXattrs.column(1),
        newXattrs.toText(),
        erased.toText(),
        changedExtents.toText(),
        newExtents.toText(),
        events.toText(),
        blobs.toText(),
        RowList.arrayOf(changes.borrowedBlobs()),
        RowList.arrayOf(changes.endedUploads()),
        accessed.column(0),
        accessed.column(1));
  }

  /** Returns the columns of a record in the journal, from {@code inode_ids} on. */
  List<@Nullable Object> journalColumns() {
    return Arrays.asList(
        RowList.arrayOf(changes.inodes().keySet()),
        chunks(),
        RowList.arrayOf(changes.referencedBlobs()),
        newInodes.toText(),
        changedInodes.toText(),
        RowList.arrayOf(goneInodes),
        goneEntries.column(0),
        goneEntries.column(1),
        removers(),
        newEntries.toText(),
        goneXattrs.column(0),
        goneXattrs.column(1),
        newXattrs.toText(),
        erased.toText(),
        newExtents.toText(),
        events.toText());
  }

  @Nullable String blobs() {
    return blobs.toText();
  }

  /** Returns the stored bytes of all blobs as one value, of which each blob's row names a range. */
  Object blobData() {
    return blobData.isEmpty() ? Sql.Null.BYTES : new Sql.Joined(blobData);
  }

  /** Only history has a place for them. */
  private @Nullable String removers() {
    return row.keep() == 0 ? null : goneEntries.column(2);
  }

  /** Returns the text of a multirange of the chunks that change, in any of the files. */
  private @Nullable String chunks() {
    Set<String> ranges = new HashSet<>();
    for (ExtentChanges file : changes.extents().values()) {
      for (Range<Long> range : file.erased().asRanges()) {
        ranges.add(chunksOf(range.lowerEndpoint(), range.upperEndpoint() - 1));
      }
      file.added().keySet().forEach(start -> ranges.add(chunksOf(start, start)));
    }
    return ranges.isEmpty() ? null : "{" + String.join(",", ranges) + "}";
  }

  private static String chunksOf(long first, long last) {
    return "[" + Chunk.indexOf(first) + "," + (Chunk.indexOf(last) + 1) + ")";
  }

  private void addInode(Edit<Inode> edit, @Nullable ExtentChanges extents) {
    checkArgument(!edit.isExternal(), "an external change is stored already");
    Inode after = edit.after();
    if (after == null) {
      if (edit.before() != null) {
        goneInodes.add(edit.before().number());
      }
      return;
    }
    if (changes.onlyAccesses(after.number())) {
      accessed.row(after.number()).add(Nanos.of(after.attributes().atime()));
      return;
    }
    if (after.attributes().links() == 0) {
      orphans.add(after.number());
    }
    if (edit.before() == null) {
      InodeRow.write(newInodes, volume, after, row.position(), edit.author());
      return;
    }
    if (extents != null && row.isOutside()) {
      // The server will hear only of the inode. A new layout makes it drop the file's chunks.
      after = after.edit().layout(after.layout() + 1).done();
    }
    InodeRow.write(changedInodes, volume, after, row.position(), edit.author());
    changedNumbers.add(after.number());
  }

  private void addEntry(Edit<Entry> edit) {
    if (edit.before() != null) {
      goneEntries.row(edit.before().directory()).add(edit.before().name().bytes());
      goneEntries.add(edit.after() == null ? edit.author().bytes() : Bytes.EMPTY);
    }
    Entry entry = edit.after();
    if (entry != null) {
      newEntries.row(volume.value()).add(entry.directory()).add(entry.cookie()).add(entry.inode());
      newEntries.add(entry.name().bytes()).add(row.position());
    }
  }

  private void addXattrs(long inode, Edit<Xattrs> edit) {
    Set<Map.Entry<XattrName, Bytes>> before = requireNonNull(edit.before()).values().entrySet();
    Set<Map.Entry<XattrName, Bytes>> after = requireNonNull(edit.after()).values().entrySet();
    Sets.difference(before, after)
        .forEach(gone -> goneXattrs.row(inode).add(gone.getKey().bytes()));
    for (var added : Sets.difference(after, before)) {
      newXattrs.row(volume.value()).add(inode).add(added.getKey().bytes());
      newXattrs.add(added.getValue()).add(row.position());
    }
  }

  private void addExtents(long inode, ExtentChanges file) {
    RangeSet<Long> ranges = TreeRangeSet.create(file.erased());
    for (Extent extent : file.added().values()) {
      Extent old = reusesExtents ? file.known().get(extent.start()) : null;
      if (old != null) {
        ranges.remove(Range.closedOpen(old.start(), old.end()));
      }
      (old == null ? newExtents : changedExtents)
          .addExtent(volume.value(), inode, extent, row.position());
    }
    for (Range<Long> range : ranges.asRanges()) {
      erased.row(inode).add(range.lowerEndpoint()).add(range.upperEndpoint() - 1);
    }
  }

  private void addEvents(List<Event> all) {
    long cursor = row.cursor() - all.size();
    for (Event event : all) {
      events.row(volume.value()).add(++cursor).add(row.time()).add(event.inode());
      events.addWord(event.kind().name().toLowerCase(Locale.ROOT));
      events.addWord(String.valueOf(InodeRow.letter(event.type())));
      events.add(event.path()).add(event.oldPath()).add(event.author().bytes());
    }
  }

  private void addBlobs(List<Blob> all, VolumePolicy policy) {
    long first = 1;
    for (Blob blob : all) {
      StoredBlob stored = StoredBlob.encode(blob.data(), policy.compression());
      blobs.row(blob.id()).add(stored.length()).add(stored.codec());
      blobs.addWord(policy.dedup() ? "t" : "f").add(stored.checksum()).add(stored.sums());
      blobs.add(first).add(stored.stored().length());
      blobData.add(stored.stored());
      first += stored.stored().length();
    }
  }
}
