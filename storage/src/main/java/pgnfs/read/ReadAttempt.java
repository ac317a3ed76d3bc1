package pgnfs.read;

import com.google.common.collect.Lists;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import pgnfs.cache.CachedDirectory;
import pgnfs.cache.VolumeCaches;
import pgnfs.fs.Name;
import pgnfs.fs.WouldBlock;
import pgnfs.model.Chunk;
import pgnfs.model.DirtyFile;
import pgnfs.model.Entry;
import pgnfs.model.EntryPage;
import pgnfs.model.Extent;
import pgnfs.model.Inode;
import pgnfs.model.LastRead;
import pgnfs.model.Xattrs;
import pgnfs.posix.PublishedRows;
import pgnfs.store.Loaded;
import pgnfs.store.TreeTables;

/**
 * One attempt to read one state of a volume, from the caches or else from the database. It throws
 * {@link Overtaken} rather than return a value that has changed since it began. For one thread.
 */
public final class ReadAttempt implements PublishedRows {
  /** Entries to fetch at once when they will be kept for the listing's next calls. */
  private static final int READ_AHEAD_ENTRIES = 512;

  /** A commit changed what the attempt needed. */
  static final class Overtaken extends RuntimeException {
    private Overtaken() {
      super(null, null, false, false);
    }
  }

  private final RowSource source;
  private final @Nullable TreeTables tables;

  private final VolumeCaches caches;

  /** The inodes that were loaded or listed, which a cache that is full or off may not keep. */
  private final Map<Long, Inode> loaded = new HashMap<>();

  /**
   * Begins an attempt.
   *
   * @param tables null for an attempt that must not wait
   */
  public ReadAttempt(RowSource source, @Nullable TreeTables tables) {
    this.source = source;
    this.tables = tables;
    caches = source.caches();
  }

  @Override
  public @Nullable LastRead lastRead(long number) {
    return source.lastRead(number);
  }

  @Override
  public @Nullable DirtyFile dirty(long number) {
    DirtyFile dirty = source.dirty(number);
    check(Stamps.slotOfInode(number));
    return dirty;
  }

  @Override
  public @Nullable Inode storedInode(long number) {
    Inode inode = known(number);
    if (inode == null) {
      load(from -> from.inode(number), rows -> rows.forEach(this::keep));
      inode = loaded.get(number);
    }
    check(Stamps.slotOfInode(number));
    return inode;
  }

  @Override
  public @Nullable Entry entry(long directory, Name name) {
    int slot = Stamps.slotOfEntry(directory, name);
    CachedDirectory cached = caches.directory(directory);
    Optional<Entry> entry = cached == null ? null : cached.find(name);
    caches.countNameRequest(entry != null);
    if (entry == null) {
      List<TreeTables.Named> found =
          load(
              from -> from.entry(directory, name),
              rows -> {
                rows.forEach(row -> keep(row.inode()));
                if (source.isUnchanged(slot)) {
                  Entry value = rows.isEmpty() ? null : rows.get(0).entry();
                  caches.updateDirectory(directory, known -> known.put(name, value));
                }
              });
      entry = found.stream().findFirst().map(TreeTables.Named::entry);
    }
    check(slot);
    return entry.orElse(null);
  }

  @Override
  public EntryPage entries(long directory, long afterCookie, int limit) {
    int slot = Stamps.slotOfInode(directory);
    CachedDirectory cached = caches.directory(directory);
    EntryPage page = cached == null ? null : cached.page(afterCookie, limit);
    caches.countNameRequest(page != null);
    // One query for the page is better than one for each inode that was evicted.
    if (page == null || !page.entries().stream().allMatch(entry -> pin(entry.inode()))) {
      boolean continues = afterCookie == 0 || (cached != null && cached.isListedUpTo(afterCookie));
      int count = continues && caches.keepsListings() ? Math.max(limit, READ_AHEAD_ENTRIES) : limit;
      List<TreeTables.Named> found =
          load(
              from -> from.entries(directory, afterCookie, count + 1L),
              rows -> {
                rows.forEach(row -> keep(row.inode()));
                if (source.isUnchanged(slot)) {
                  EntryPage whole = pageOf(rows, count);
                  caches.updateDirectory(directory, known -> known.addPage(afterCookie, whole));
                }
              });
      page = pageOf(found, limit);
    }
    check(slot);
    return page;
  }

  @Override
  public Chunk chunk(Inode stored, long index) {
    if (stored.attributes().used() == 0 || Chunk.startOf(index) >= stored.attributes().size()) {
      return Chunk.EMPTY;
    }
    int slot = Stamps.slotOfChunk(stored.number(), index);
    int layout = Stamps.slotOfLayout(stored.number());
    Chunk chunk = caches.chunk(stored, index);
    if (chunk == null) {
      chunk =
          load(
              from -> from.chunk(stored.number(), index),
              found -> {
                if (source.isUnchanged(slot) && source.isUnchanged(layout)) {
                  caches.putChunk(stored, index, found);
                }
              });
    }
    check(slot);
    check(layout);
    return chunk;
  }

  @Override
  public Xattrs xattrs(Inode file) {
    if (file.xattrBytes() == 0) {
      return Xattrs.NONE;
    }
    int slot = Stamps.slotOfXattrs(file.number());
    Xattrs xattrs = caches.xattrs(file.number());
    if (xattrs == null) {
      xattrs =
          load(
              from -> from.xattrs(file.number()),
              found -> {
                if (source.isUnchanged(slot)) {
                  caches.putXattrs(file.number(), found);
                }
              });
    }
    check(slot);
    return xattrs;
  }

  @Override
  public List<Extent> extents(long inode, long start, long end, int limit) {
    List<Extent> extents = load(from -> from.extents(inode, start, end, limit), found -> {});
    check(Stamps.slotOfInode(inode));
    return extents;
  }

  @Override
  public long bytesIn(long inode, long start, long end) {
    long bytes = load(from -> from.bytesIn(inode, start, end), sum -> {});
    check(Stamps.slotOfInode(inode));
    return bytes;
  }

  /** Makes a page of rows that were fetched with a limit above {@code count}. */
  private static EntryPage pageOf(List<TreeTables.Named> rows, int count) {
    return new EntryPage(Lists.transform(rows, TreeTables.Named::entry), true).limit(count);
  }

  /** Tells whether an inode is at hand, and keeps it so. */
  private boolean pin(long number) {
    return loaded.computeIfAbsent(number, caches::inode) != null;
  }

  private @Nullable Inode known(long number) {
    Inode inode = loaded.get(number);
    return inode != null ? inode : caches.inode(number);
  }

  private void keep(@Nullable Inode inode) {
    if (inode != null) {
      loaded.put(inode.number(), inode);
      if (source.isUnchanged(Stamps.slotOfInode(inode.number()))) {
        caches.putInode(inode);
      }
    }
  }

  private <T> T load(Function<TreeTables, Loaded<T>> query, Consumer<T> fill) {
    TreeTables from = tables;
    if (from == null) {
      throw new WouldBlock();
    }
    return source.load(() -> query.apply(from), fill);
  }

  private void check(int slot) {
    if (!source.isUnchanged(slot)) {
      throw new Overtaken();
    }
  }
}
