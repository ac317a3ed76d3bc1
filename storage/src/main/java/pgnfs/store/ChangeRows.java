package pgnfs.store;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.Objects.requireNonNull;

import com.google.common.base.Joiner;
import com.google.common.collect.Range;
import com.google.common.collect.Sets;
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
import pgnfs.model.Edit;
import pgnfs.model.Entry;
import pgnfs.model.Event;
import pgnfs.model.ExtentChanges;
import pgnfs.model.Inode;
import pgnfs.model.Xattrs;

/** A {@link ChangeSet} as a value of the SQL type {@code change_set}. */
final class ChangeRows {
  /** The expression that takes {@link #fields} as its parameters. */
  static final String VALUE = "ROW(?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)::change_set";

  private final RowList newInodes = new RowList();
  private final RowList changedInodes = new RowList();
  private final List<Long> changedNumbers = new ArrayList<>();
  private final List<Long> goneInodes = new ArrayList<>();
  private final List<Long> orphans = new ArrayList<>();
  private final Keys goneEntries = new Keys();
  private final RowList newEntries = new RowList();
  private final Keys goneXattrs = new Keys();
  private final RowList newXattrs = new RowList();
  private final RowList erased = new RowList();
  private final RowList newExtents = new RowList();
  private final RowList events = new RowList();
  private final RowList blobs = new RowList();
  private final List<Bytes> blobData = new ArrayList<>();
  private final List<Long> endedUploads;

  private final VolumeId volume;
  private final LogRow row;

  /** Encodes changes that are to be stored as a row of the log. */
  ChangeRows(VolumeId volume, ChangeSet changes, LogRow row, VolumePolicy policy) {
    this.volume = volume;
    this.row = row;
    endedUploads = changes.endedUploads();
    changes.inodes().forEach((number, edit) -> addInode(edit, changes.extents().get(number)));
    changes.entries().values().forEach(this::addEntry);
    changes.xattrs().forEach(this::addXattrs);
    changes.extents().forEach(this::addExtents);
    addEvents(changes.events());
    addBlobs(changes.blobs(), policy);
  }

  /** Returns the fields in the type's order. Null stands for an empty array. */
  List<@Nullable Object> fields() {
    return Arrays.asList(
        newInodes.toText(),
        changedInodes.toText(),
        toText(goneInodes),
        toText(orphans),
        toText(goneEntries.inodes),
        toText(goneEntries.names),
        newEntries.toText(),
        toText(goneXattrs.inodes),
        toText(goneXattrs.names),
        newXattrs.toText(),
        erased.toText(),
        newExtents.toText(),
        events.toText(),
        blobs.toText(),
        toText(endedUploads));
  }

  /** Returns the numbers of the inodes that are updated, in the order of their rows. */
  List<Long> changedNumbers() {
    return changedNumbers;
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
        goneInodes.add(edit.before().number());
      }
      return;
    }
    if (after.attributes().links() == 0) {
      orphans.add(after.number());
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
      goneEntries.add(edit.before().directory(), edit.before().name().bytes());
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
    Sets.difference(before, after).forEach(gone -> goneXattrs.add(inode, gone.getKey().bytes()));
    for (var added : Sets.difference(after, before)) {
      newXattrs.row(volume.value()).add(inode).add(added.getKey().bytes());
      newXattrs.add(added.getValue()).add(row.position());
    }
  }

  private void addExtents(long inode, ExtentChanges changes) {
    for (Range<Long> range : changes.erased().asRanges()) {
      erased.row(inode).add(range.lowerEndpoint()).add(range.upperEndpoint() - 1);
    }
    for (var extent : changes.added().values()) {
      newExtents.addExtent(volume.value(), inode, extent, row.position());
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

  private static @Nullable String toText(List<?> values) {
    return values.isEmpty() ? null : "{" + Joiner.on(',').join(values) + "}";
  }

  /** The keys of entries or extended attributes, as two arrays of equal length. */
  private static final class Keys {
    final List<Long> inodes = new ArrayList<>();
    final List<String> names = new ArrayList<>();

    void add(long inode, Bytes name) {
      inodes.add(inode);
      names.add("\\\\x" + name.toHex());
    }
  }
}
