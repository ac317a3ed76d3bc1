package pgnfs.model;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Iterables;
import com.google.common.collect.Range;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BinaryOperator;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;
import pgnfs.fs.FileSystem;

/**
 * All that one commit changes in a volume. A transaction produces it, the store writes it, and the
 * caches publish it. It is immutable.
 *
 * <p>It names each row once, so no row is written or moved to history twice. A deleted file takes
 * its extents and extended attributes with it, so those are not listed.
 *
 * @param inodes by number. They include every file whose entries, extents or extended attributes
 *     change
 * @param xattrs by inode number
 * @param extents by inode number
 * @param blobs the new blobs that the added extents refer to
 * @param endedUploads the blobs that were stored ahead, and are now referred to or given up, once
 *     for each upload
 * @param events the rows for the change feed, in order
 * @param answers the requests that this carries out, and that must not be carried out again
 */
public record ChangeSet(
    Map<Long, Edit<Inode>> inodes,
    Map<Entry.Key, Edit<Entry>> entries,
    Map<Long, Edit<Xattrs>> xattrs,
    Map<Long, ExtentChanges> extents,
    List<Blob> blobs,
    List<Long> endedUploads,
    List<Event> events,
    List<Answer> answers) {
  /** A long value counts as one more row for each of these. */
  private static final int ROW_BYTES = 256;

  private static final int ACE_BYTES = 11;

  /** Contents that go are taken to lie in extents of this size. */
  private static final int EXTENT_BYTES = 16 << 10;

  /** Copies the parts, and drops what a later step has made needless. */
  public ChangeSet {
    inodes = ImmutableMap.copyOf(inodes);
    inodes.values().forEach(edit -> checkCounts(edit.after()));
    entries = ImmutableMap.copyOf(entries);
    xattrs = ofRemainingFiles(xattrs, inodes);
    extents = ofRemainingFiles(extents, inodes);
    blobs = referenced(blobs, extents);
    endedUploads = List.copyOf(endedUploads);
    events = List.copyOf(events);
    answers = List.copyOf(answers);
  }

  /** Returns a change of only inodes and entries. */
  public static ChangeSet of(Map<Long, Edit<Inode>> inodes, Map<Entry.Key, Edit<Entry>> entries) {
    return new ChangeSet(
        inodes, entries, Map.of(), Map.of(), List.of(), List.of(), List.of(), List.of());
  }

  /** Returns the one change that has the effect of this and of another that was made on top. */
  public ChangeSet then(ChangeSet later) {
    return new ChangeSet(
        merge(inodes, later.inodes, Edit::then),
        merge(entries, later.entries, Edit::then),
        merge(xattrs, later.xattrs, Edit::then),
        merge(extents, later.extents, ExtentChanges::then),
        ImmutableList.copyOf(Iterables.concat(blobs, later.blobs)),
        ImmutableList.copyOf(Iterables.concat(endedUploads, later.endedUploads)),
        ImmutableList.copyOf(Iterables.concat(events, later.events)),
        ImmutableList.copyOf(Iterables.concat(answers, later.answers)));
  }

  public boolean isEmpty() {
    return inodes.isEmpty() && events.isEmpty();
  }

  /** Returns about how many rows of metadata this writes, deletes or moves to history. */
  public long rows() {
    long rows = (long) entries.size() + events.size();
    for (var file : inodes.entrySet()) {
      rows += rowsOf(file.getValue(), extents.get(file.getKey()));
    }
    for (Edit<Xattrs> edit : xattrs.values()) {
      rows += 1 + (edit.after() == null ? 0 : edit.after().bytes() / ROW_BYTES);
    }
    for (Event event : events) {
      rows += (event.path().length() + event.oldPath().length()) / ROW_BYTES;
    }
    return rows;
  }

  private static long rowsOf(Edit<Inode> file, @Nullable ExtentChanges extents) {
    Inode before = file.before();
    Inode after = file.after();
    long stored = before == null ? 0 : before.attributes().used();
    if (after == null) {
      return 1
          + stored / EXTENT_BYTES
          + (before == null ? 0 : Math.min(before.xattrBytes(), FileSystem.MAX_XATTRS));
    }
    int aces = after.acl() == null ? 0 : after.acl().source().entries().size();
    long rows = 1L + (after.target().length() + aces * ACE_BYTES) / ROW_BYTES;
    if (extents != null) {
      long erased = 0;
      for (Range<Long> range : extents.erased().asRanges()) {
        erased += range.upperEndpoint() - range.lowerEndpoint();
      }
      rows += extents.added().size() + Math.min(erased, stored) / EXTENT_BYTES;
    }
    return rows;
  }

  /** Returns the blobs that the added extents refer to. */
  public Set<Long> referencedBlobs() {
    return blobsOf(extents);
  }

  /** Returns those of them that are stored already, and that nothing is known to keep. */
  public Set<Long> borrowedBlobs() {
    Set<Long> ids = referencedBlobs();
    blobs.forEach(blob -> ids.remove(blob.id()));
    extents
        .values()
        .forEach(file -> file.known().values().forEach(each -> ids.remove(each.blob())));
    return ids;
  }

  /** Returns by how much a sum over the volume's files grows. */
  public long growth(ToLongFunction<Inode> measure) {
    return inodes.values().stream().mapToLong(edit -> growth(edit, measure)).sum();
  }

  /** Tells whether this gives files new access times, and does nothing else. */
  public boolean onlyAccesses() {
    return !inodes.isEmpty()
        && events.isEmpty()
        && inodes.keySet().stream().allMatch(this::onlyAccesses);
  }

  /** Tells whether a file gets a new access time, and is otherwise the same version. */
  public boolean onlyAccesses(long number) {
    Edit<Inode> edit = inodes.get(number);
    Inode before = edit == null ? null : edit.before();
    Inode after = edit == null ? null : edit.after();
    return before != null
        && after != null
        && before.attributes().change() == after.attributes().change()
        && !before.attributes().atime().equals(after.attributes().atime())
        && before.edit().atime(after.attributes().atime()).done().equals(after)
        && !extents.containsKey(number);
  }

  /** Tells whether all that was known of a file's chunks is void afterwards. */
  public boolean changesLayout(long number) {
    Edit<Inode> edit = inodes.get(number);
    return edit != null
        && (edit.isExternal() || edit.after() == null || growth(edit, Inode::layout) != 0);
  }

  /**
   * Tells whether this takes room on the disk and frees none. A rename does not count, since that
   * is how a client removes a file that it has open.
   */
  public boolean onlyAdds() {
    return entries.values().stream().noneMatch(name -> name.before() != null)
        && (!entries.isEmpty()
            || !blobs.isEmpty()
            || xattrs.values().stream().anyMatch(edit -> growth(edit, Xattrs::bytes) > 0)
            // What was uploaded has its room already, and a clone's extents have not.
            || (endedUploads.isEmpty() && growth(file -> file.attributes().used()) > 0));
  }

  /** The tables would refuse such a row only when the journal is applied, after it was answered. */
  private static void checkCounts(@Nullable Inode file) {
    checkArgument(
        file == null
            || (file.attributes().links() >= 0
                && file.attributes().size() >= 0
                && file.attributes().used() >= 0
                && file.entries() >= 0),
        "a count would be negative in %s",
        file);
  }

  private static <T> long growth(Edit<T> edit, ToLongFunction<T> measure) {
    ToLongFunction<@Nullable T> orZero = row -> row == null ? 0 : measure.applyAsLong(row);
    return orZero.applyAsLong(edit.after()) - orZero.applyAsLong(edit.before());
  }

  private static <K, V> Map<K, V> merge(Map<K, V> first, Map<K, V> later, BinaryOperator<V> then) {
    Map<K, V> all = new LinkedHashMap<>(first);
    later.forEach((key, value) -> all.merge(key, value, then));
    return all;
  }

  private static <V> Map<Long, V> ofRemainingFiles(
      Map<Long, V> byFile, Map<Long, Edit<Inode>> inodes) {
    ImmutableMap.Builder<Long, V> kept = ImmutableMap.builder();
    for (var file : byFile.entrySet()) {
      Edit<Inode> edit = inodes.get(file.getKey());
      if (edit != null && edit.after() != null) {
        kept.put(file);
      }
    }
    return kept.buildOrThrow();
  }

  private static List<Blob> referenced(List<Blob> blobs, Map<Long, ExtentChanges> extents) {
    if (blobs.isEmpty()) {
      return List.of();
    }
    Set<Long> ids = blobsOf(extents);
    return blobs.stream().filter(blob -> ids.contains(blob.id())).toList();
  }

  private static Set<Long> blobsOf(Map<Long, ExtentChanges> extents) {
    Set<Long> ids = new HashSet<>();
    extents.values().forEach(file -> file.added().values().forEach(each -> ids.add(each.blob())));
    return ids;
  }
}
