package pgnfs.posix;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Iterators;
import com.google.common.collect.Lists;
import com.google.common.collect.Maps;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import pgnfs.base.Bytes;
import pgnfs.fs.Caller;
import pgnfs.fs.FileType;
import pgnfs.fs.Name;
import pgnfs.model.Answer;
import pgnfs.model.Author;
import pgnfs.model.Blob;
import pgnfs.model.ChangeSet;
import pgnfs.model.DirtyChunk;
import pgnfs.model.DirtyFile;
import pgnfs.model.Edit;
import pgnfs.model.Entry;
import pgnfs.model.Extent;
import pgnfs.model.Ids;
import pgnfs.model.Inode;
import pgnfs.model.LastRead;
import pgnfs.model.Run;
import pgnfs.model.Xattrs;

/**
 * A transaction: changes laid over a published state, in memory, for one thread. Later changes see
 * earlier ones. Its result is a {@link ChangeSet}, and the files whose buffered writes changed.
 *
 * <p>The draft alone keeps three things right, so that the rules need not think of them:
 *
 * <ul>
 *   <li>Storing a file's row flushes its buffered writes with it. So the database never holds a
 *       rename or a new mode without the bytes that came before.
 *   <li>A stored row's count of used bytes equals the length of its extents.
 *   <li>A row's layout changes whenever its chunks are erased wholesale.
 * </ul>
 */
public final class Draft implements Rows {
  /** What one commit should carry at most. The change that passes this is the last. */
  private static final long MAX_WEIGHT = 8 << 20;

  /** About the heap that a row takes on its way to the database. */
  private static final int ROW_WEIGHT = 1024;

  private final PublishedRows base;
  private final DraftContext context;
  private final Map<Long, Edit<Inode>> inodes = new LinkedHashMap<>();
  private final Map<Entry.Key, Edit<Entry>> entries = new LinkedHashMap<>();
  private final Map<Long, Optional<DirtyFile>> dirtyFiles = new HashMap<>();
  private final Map<Long, Edit<Xattrs>> xattrs = new HashMap<>();
  private final Map<Long, ExtentDraft> extents = new HashMap<>();
  private final List<Blob> blobs = new ArrayList<>();
  private final List<Long> endedUploads = new ArrayList<>();
  private final List<Answer> answers = new ArrayList<>();
  private final Feed feed;
  private final Quota quota;

  /** The weight of the extents, blobs and extended attributes that were added. */
  private long weight;

  private int steps;
  private Author author = Author.UNKNOWN;
  private boolean mustBeDurable;

  public Draft(PublishedRows base, DraftContext context) {
    this.base = base;
    this.context = context;
    feed = new Feed(this, context.feed(), () -> author);
    quota = new Quota(context.room());
  }

  public PublishedRows base() {
    return base;
  }

  /** Names who makes the changes that follow. Buffered writes keep their own author. */
  public void actAs(Author who) {
    author = who;
  }

  /** Returns what must be stored for the changes so far. */
  public ChangeSet changes() {
    return new ChangeSet(
        inodes,
        entries,
        xattrs,
        Maps.transformValues(extents, ExtentDraft::changes),
        blobs,
        endedUploads,
        feed.events(),
        answers);
  }

  /** Tells whether further changes should go in another commit. It counts both rows and bytes. */
  public boolean isFull() {
    long rows = (long) inodes.size() + entries.size() + feed.events().size();
    return rows * ROW_WEIGHT + feed.bytes() + weight >= MAX_WEIGHT;
  }

  /** Returns the files whose buffered writes changed. An empty value means that none are left. */
  public Map<Long, Optional<DirtyFile>> dirtyFiles() {
    return dirtyFiles;
  }

  /** Returns a number that grows with every step that alters the draft. */
  public int steps() {
    return steps;
  }

  /** Tells whether some change is to be answered only once the database has flushed its log. */
  public boolean mustBeDurable() {
    return mustBeDurable;
  }

  @Override
  public @Nullable Inode storedInode(long number) {
    Edit<Inode> edit = inodes.get(number);
    return edit != null ? edit.after() : base.storedInode(number);
  }

  @Override
  public @Nullable LastRead lastRead(long number) {
    return base.lastRead(number);
  }

  @Override
  public @Nullable DirtyFile dirty(long number) {
    Optional<DirtyFile> changed = dirtyFiles.get(number);
    return changed != null ? changed.orElse(null) : base.dirty(number);
  }

  @Override
  public @Nullable Entry entry(long directory, Name name) {
    Edit<Entry> edit = entries.get(new Entry.Key(directory, name));
    if (edit != null) {
      return edit.after();
    }
    Edit<Inode> holder = inodes.get(directory);
    boolean wasEmpty =
        holder != null && (holder.before() == null || holder.before().entries() == 0);
    return wasEmpty ? null : base.entry(directory, name);
  }

  @Override
  public Xattrs xattrs(Inode file) {
    Edit<Xattrs> edit = xattrs.get(file.number());
    return edit != null ? requireNonNull(edit.after()) : base.xattrs(file);
  }

  /** Flushes those of a file's buffered chunks that are uploaded already, and keeps the rest. */
  public void flushUploaded(long number) {
    flush(number, chunk -> chunk.uploaded(epoch()) != null);
  }

  /** Flushes all of a file's buffered writes. */
  public void flush(long number) {
    flush(number, chunk -> true);
  }

  /**
   * Stores an access time and nothing else, unless the file has moved on to another version.
   * Returns false if that must wait, because the file is being changed.
   */
  public boolean storeAccessTime(long number, LastRead read) {
    if (dirty(number) != null || inodes.containsKey(number)) {
      return false;
    }
    Inode stored = storedInode(number);
    if (stored != null && !read.over(stored).equals(stored)) {
      replace(stored, read.over(stored));
    }
    return true;
  }

  /** Stores with the changes that they carry out a request. */
  public void record(Answer answer) {
    answers.add(answer);
  }

  /** Makes the answers wait until this draft and all earlier commits are on disk. */
  public void requireDurable() {
    mustBeDurable = true;
  }

  Feed feed() {
    return feed;
  }

  ExtentDraft extents(long number) {
    return extents.computeIfAbsent(
        number,
        key -> {
          Edit<Inode> edit = inodes.get(number);
          return new ExtentDraft(base, edit != null ? edit.before() : base.storedInode(number));
        });
  }

  Quota quota() {
    return quota;
  }

  Ids ids() {
    return context.ids();
  }

  long epoch() {
    return context.epoch();
  }

  Instant now() {
    return context.clock().instant();
  }

  boolean isHeld(long number) {
    return context.isHeld().test(number);
  }

  /** Refuses a change while another client has the file delegated. It is a rule's last check. */
  void requireUndelegated(Caller caller, Inode file) {
    if (file.attributes().type() == FileType.REGULAR) {
      context.admitChange().accept(caller, file.number());
    }
  }

  void add(Inode inode) {
    quota.replace(null, inode);
    record(inodes, inode.number(), null, inode);
  }

  /** Stores the next version of a file, and returns it with its true count of used bytes. */
  Inode put(Inode inode) {
    flush(inode.number());
    Inode stored = stored(inode.number());
    Inode next = inode.edit().used(stored.attributes().used()).layout(stored.layout()).done();
    replace(stored, next);
    return next;
  }

  /** Deletes a file with its contents and its buffered writes. */
  void delete(long number) {
    eraseAll(number);
    replace(stored(number), null);
  }

  void replaceXattrs(long number, Xattrs current, Xattrs next) {
    weight +=
        next.bytes()
            + (long) ROW_WEIGHT * Math.max(0, next.values().size() - current.values().size());
    record(xattrs, number, current, next);
  }

  /** Flushes a file, and returns its first extents within a range. */
  List<Extent> extentsOf(long number, long from, long to, int limit) {
    flush(number);
    return Lists.newArrayList(Iterators.limit(extents(number).within(from, to), limit));
  }

  /** Lays extents over a file's contents. The caller then stores a size that covers them. */
  void map(long number, List<Extent> added) {
    flush(number);
    Inode stored = stored(number);
    long used = stored.attributes().used();
    for (Extent extent : added) {
      used += addExtent(number, extent);
    }
    replace(stored, stored.edit().used(used).done());
  }

  /** Returns the id of a new blob, which is stored if an extent comes to refer to it. */
  long addBlob(Bytes data) {
    var blob = new Blob(ids().next(Ids.Kind.BLOB), data);
    blobs.add(blob);
    weight += data.length();
    return blob.id();
  }

  void addEntry(Entry entry) {
    record(entries, entry.key(), null, entry);
  }

  void removeEntry(Entry entry) {
    record(entries, entry.key(), entry, null);
  }

  /** Buffers a write, which gives the file the size, usage and times of {@code next}. */
  DirtyFile buffer(Inode next, Map<Long, DirtyChunk> write) {
    steps++;
    DirtyFile earlier = dirty(next.number());
    NavigableMap<Long, DirtyChunk> chunks =
        earlier == null ? new TreeMap<>() : new TreeMap<>(earlier.chunks());
    write.forEach((index, part) -> chunks.merge(index, part, DirtyChunk::then));
    var dirty =
        new DirtyFile(
            next, earlier != null ? earlier.stored() : stored(next.number()), chunks, author);
    setDirty(next.number(), dirty);
    return dirty;
  }

  /** Makes a hole of a range of the file that is not empty. */
  void erase(long number, long from, long to) {
    if (from == 0 && to >= referenced(number).attributes().size()) {
      eraseAll(number);
      return;
    }
    flush(number);
    Inode stored = stored(number);
    if (stored.attributes().used() > 0) {
      long used = stored.attributes().used() + extents(number).erase(from, to);
      long layout = stored.layout() + (ExtentDraft.erasesWholesale(from, to) ? 1 : 0);
      replace(stored, stored.edit().used(used).layout(layout).done());
    }
  }

  private void eraseAll(long number) {
    steps++;
    DirtyFile dirty = dirty(number);
    if (dirty != null) {
      dirty.chunks().values().forEach(chunk -> endUploads(chunk.uploaded(epoch())));
      setDirty(number, null);
    }
    Inode stored = stored(number);
    if (stored.attributes().used() > 0) {
      extents(number).eraseAll();
      replace(stored, stored.edit().used(0).layout(stored.layout() + 1).done());
    }
  }

  private void flush(long number, Predicate<DirtyChunk> chosen) {
    DirtyFile dirty = dirty(number);
    if (dirty == null || dirty.chunks().values().stream().noneMatch(chosen)) {
      return;
    }
    steps++;
    Inode stored = stored(number);
    long size = stored.attributes().size();
    long used = stored.attributes().used();
    NavigableMap<Long, DirtyChunk> kept = new TreeMap<>();
    for (var part : dirty.chunks().entrySet()) {
      if (!chosen.test(part.getValue())) {
        kept.put(part.getKey(), part.getValue());
        continue;
      }
      for (Extent extent : store(part.getValue())) {
        used += addExtent(number, extent);
        size = Math.max(size, extent.end());
      }
    }
    Author present = author;
    author = dirty.author();
    replace(stored, dirty.inode().edit().size(size).used(used).done());
    setDirty(
        number, kept.isEmpty() ? null : new DirtyFile(dirty.inode(), stored(number), kept, author));
    feed.written(stored);
    author = present;
  }

  private List<Extent> store(DirtyChunk chunk) {
    List<Blob> uploaded = chunk.uploaded(epoch());
    endUploads(uploaded);
    List<Extent> result = new ArrayList<>();
    for (Run run : chunk.runs()) {
      long blob = uploaded != null ? uploaded.get(result.size()).id() : addBlob(run.data());
      result.add(new Extent(run.start(), run.data().length(), blob, 0));
    }
    return result;
  }

  private long addExtent(long number, Extent extent) {
    weight += ROW_WEIGHT;
    return extents(number).add(extent);
  }

  private void endUploads(@Nullable List<Blob> uploaded) {
    if (uploaded != null) {
      uploaded.forEach(blob -> endedUploads.add(blob.id()));
    }
  }

  private Inode stored(long number) {
    return requireNonNull(storedInode(number), "a file that is being changed has no row");
  }

  private void replace(Inode current, @Nullable Inode next) {
    quota.replace(current, next);
    record(inodes, current.number(), current, next);
  }

  private void setDirty(long number, @Nullable DirtyFile next) {
    quota.replace(dirty(number), next);
    dirtyFiles.put(number, Optional.ofNullable(next));
  }

  private <K, T> void record(Map<K, Edit<T>> edits, K key, @Nullable T current, @Nullable T next) {
    steps++;
    edits.merge(key, new Edit<>(current, next, author), Edit::then);
  }
}
