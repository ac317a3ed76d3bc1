package pgnfs.postgres;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Sets;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import pgnfs.fs.Bytes;
import pgnfs.fs.VolumeId;
import pgnfs.tree.Blob;
import pgnfs.tree.Draft;
import pgnfs.tree.Edit;
import pgnfs.tree.Entry;
import pgnfs.tree.Event;
import pgnfs.tree.Extent;
import pgnfs.tree.ExtentDraft;
import pgnfs.tree.Inode;
import pgnfs.tree.Stripe;
import pgnfs.tree.Xattrs;

/** A draft as the arguments of {@code commit_changes}: the rows to insert, update and delete. */
final class DraftRows {
  final RowText newInodes = new RowText();
  final RowText changedInodes = new RowText();
  final List<Long> changedNumbers = new ArrayList<>();
  final List<Long> goneNumbers = new ArrayList<>();
  final List<Long> orphans = new ArrayList<>();
  final RowText goneEntries = new RowText();
  final RowText newEntries = new RowText();
  final RowText goneXattrs = new RowText();
  final RowText newXattrs = new RowText();
  final RowText erased = new RowText();
  final RowText goneExtents = new RowText();
  final RowText changedExtents = new RowText();
  final RowText newExtents = new RowText();
  final RowText changes = new RowText();
  final RowText blobs = new RowText();
  final List<Bytes> blobData = new ArrayList<>();
  private final VolumeId volume;
  private final long since;
  private int blobBytes;

  DraftRows(VolumeId volume, Draft draft, LogRow row) {
    this.volume = volume;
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
            .add(Stripe.startOf(range.firstStripe()))
            .add(Stripe.startOf(range.endStripe()) - 1);
      }
    }
    draft.extents().forEachStripe((key, edit) -> addStripe(key.inode(), edit));
  }

  void addBlob(Blob blob, VolumePolicy policy) {
    StoredBlob stored = StoredBlob.encode(blob.data(), policy.compression());
    blobs
        .row(blob.id())
        .add(stored.length())
        .add(stored.codec())
        .addWord(policy.dedup() ? "t" : "f")
        .add(stored.checksum())
        .add(stored.sums())
        .add(blobBytes + 1L)
        .add(stored.stored().length());
    blobData.add(stored.stored());
    blobBytes += stored.stored().length();
  }

  private void addInode(long number, Edit<Inode> edit) {
    Inode after = edit.after();
    if (after != null && after.attributes().links() == 0) {
      orphans.add(number);
    }
    if (after == null) {
      if (edit.before() != null) {
        goneNumbers.add(number);
      }
    } else if (edit.before() == null) {
      InodeRow.write(newInodes, volume, after, since);
    } else {
      InodeRow.write(changedInodes, volume, after, since);
      changedNumbers.add(number);
    }
  }

  private void addEntry(RowText rows, @Nullable Entry entry) {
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
  private void addStripe(long inode, ExtentDraft.StripeEdit edit) {
    List<Extent> before = edit.before().extents();
    int old = 0;
    for (Extent extent : edit.after().extents()) {
      if (old < before.size() && before.get(old).equals(extent)) {
        old++;
        continue;
      }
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

  private void addExtent(RowText rows, long inode, Extent extent) {
    rows.addExtent(volume.value(), inode, extent, since);
  }
}
