package pgnfs.store;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.Objects.requireNonNull;

import com.google.common.collect.Range;
import com.google.common.collect.RangeSet;
import com.google.common.collect.Sets;
import com.google.common.collect.TreeRangeSet;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import pgnfs.base.Bytes;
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
  final RowList newInodes = new RowList();
  final RowList changedInodes = new RowList();
  final List<Long> changedNumbers = new ArrayList<>();
  final List<Inode> goneInodes = new ArrayList<>();
  final RowList goneEntries = new RowList();
  final RowList newEntries = new RowList();
  final RowList erased = new RowList();
  final RowList changedExtents = new RowList();
  final RowList newExtents = new RowList();

  /** Whether PostgreSQL should try to compress the blobs. */
  final boolean compresses;

  private final RowList orphans = new RowList();
  private final RowList goneXattrs = new RowList();
  private final RowList newXattrs = new RowList();
  private final RowList events = new RowList();
  private final RowList blobs = new RowList();
  private final List<Bytes> blobData = new ArrayList<>();
  private final RowList endedUploads = new RowList();

  private final VolumeId volume;
  private final LogRow row;

  /** Encodes changes that are to be stored as a row of the log. */
  ChangeRows(VolumeId volume, ChangeSet changes, LogRow row, VolumePolicy policy, boolean hasLz4) {
    this.volume = volume;
    this.row = row;
    compresses = hasLz4 && policy.compression() == Compression.AUTO;
    changes.endedUploads().forEach(endedUploads::row);
    changes.inodes().forEach((number, edit) -> addInode(edit, changes.extents().get(number)));
    changes.entries().values().forEach(this::addEntry);
    changes.xattrs().forEach(this::addXattrs);
    changes.extents().forEach(this::addExtents);
    addEvents(changes.events());
    addBlobs(changes.blobs(), policy);
  }

  /** Returns the arrays that {@code commit_changes} takes. Null stands for an empty one. */
  List<@Nullable Object> arrays() {
    var goneNumbers = new RowList();
    goneInodes.forEach(file -> goneNumbers.row(file.number()));
    return Arrays.asList(
        newInodes.toText(),
        changedInodes.toText(),
        goneNumbers.column(0),
        orphans.column(0),
        goneEntries.column(0),
        goneEntries.column(1),
        newEntries.toText(),
        goneXattrs.column(0),
        goneXattrs.column(1),
        newXattrs.toText(),
        erased.toText(),
        changedExtents.toText(),
        newExtents.toText(),
        events.toText(),
        blobs.toText(),
        endedUploads.column(0));
  }

  /**
   * Tells whether the rows are only blobs, inodes, entries and extents, with nothing for history.
   */
  boolean isPlain() {
    return row.keep() == 0
        && count(orphans, goneXattrs, newXattrs, events, endedUploads) == 0
        && goneInodes.stream()
            .allMatch(
                file ->
                    file.attributes().links() > 0
                        && file.xattrs() == 0
                        && file.attributes().used() <= Chunk.SIZE);
  }

  int size() {
    return goneInodes.size()
        + count(blobs, newInodes, changedInodes, goneEntries, newEntries)
        + count(erased, changedExtents, newExtents);
  }

  /** Returns the blobs as rows of their table, with the bytes in place of their range. */
  List<List<Object>> wholeBlobs() {
    List<List<Object>> all = new ArrayList<>();
    for (List<Object> blob : blobs.rows()) {
      List<Object> whole = new ArrayList<>(List.of(volume.value()));
      whole.addAll(blob.subList(0, blob.size() - 2));
      Bytes data = blobData.get(all.size());
      whole.addAll(compresses ? List.of(Sql.Null.BYTES, data) : List.of(data, Sql.Null.BYTES));
      all.add(whole);
    }
    return all;
  }

  /** Returns the stored bytes of all blobs as one value, of which each blob's row names a range. */
  Object blobData() {
    return blobData.isEmpty() ? Sql.Null.BYTES : new Sql.Joined(blobData);
  }

  private void addInode(Edit<Inode> edit, @Nullable ExtentChanges extents) {
    checkArgument(!edit.isExternal(), "an external change is stored already");
    Inode after = edit.after();
    if (after == null) {
      if (edit.before() != null) {
        goneInodes.add(edit.before());
      }
      return;
    }
    if (after.attributes().links() == 0) {
      orphans.row(after.number());
    }
    if (edit.before() == null) {
      InodeRow.write(newInodes, volume, after, row.position());
      return;
    }
    if (extents != null && row.isOutside()) {
      // The server will hear only of the inode. A new layout makes it drop the file's chunks.
      after = after.edit().layout(after.layout() + 1).done();
    }
    InodeRow.write(changedInodes, volume, after, row.position());
    changedNumbers.add(after.number());
  }

  private void addEntry(Edit<Entry> edit) {
    if (edit.before() != null) {
      goneEntries.row(edit.before().directory()).add(edit.before().name().bytes());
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

  private void addExtents(long inode, ExtentChanges changes) {
    RangeSet<Long> ranges = TreeRangeSet.create(changes.erased());
    for (Extent extent : changes.added().values()) {
      // A row that history may want is moved there whole.
      Extent old = row.keep() == 0 ? changes.known().get(extent.start()) : null;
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
      events.add(event.path()).add(event.oldPath());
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

  private static int count(RowList... lists) {
    int count = 0;
    for (RowList list : lists) {
      count += list.rows().size();
    }
    return count;
  }
}
