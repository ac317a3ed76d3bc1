package pgnfs.cache;

import static java.util.Objects.requireNonNull;

import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import pgnfs.model.Blob;
import pgnfs.model.BlobPart;
import pgnfs.model.ChangeSet;
import pgnfs.model.Chunk;
import pgnfs.model.Edit;
import pgnfs.model.Entry;
import pgnfs.model.EntryPage;
import pgnfs.model.ExtentChanges;
import pgnfs.model.Inode;
import pgnfs.model.Xattrs;

/**
 * One volume's view of the caches. Any thread may read it and add blobs. Other changes come from
 * one thread at a time.
 */
public final class VolumeCaches {
  private final Caches all;
  private final long space;

  VolumeCaches(Caches all, long space) {
    this.all = all;
    this.space = space;
  }

  /** Brings what is cached in line with changes that have been committed. */
  public void apply(ChangeSet changes) {
    changes.blobs().forEach(this::putBlob);
    applyEntries(changes);
    changes.xattrs().forEach((number, edit) -> putXattrs(number, requireNonNull(edit.after())));
    changes
        .inodes()
        .forEach(
            (number, edit) -> {
              if (edit.after() == null) {
                removeInode(number);
              } else {
                putInode(edit.after());
              }
              if (edit.after() == null || edit.isExternal()) {
                putXattrs(number, Xattrs.NONE);
              } else if (changes.extents().containsKey(number)) {
                applyExtents(changes, edit.before(), edit.after());
              }
            });
  }

  private void applyEntries(ChangeSet changes) {
    Set<Long> seen = new HashSet<>();
    for (var change : changes.entries().entrySet()) {
      Entry.Key key = change.getKey();
      Edit<Inode> holder = changes.inodes().get(key.directory());
      // All the names of a directory that was empty are known.
      boolean wasEmpty =
          seen.add(key.directory())
              && holder != null
              && !holder.isExternal()
              && (holder.before() == null || holder.before().entries() == 0);
      updateDirectory(
          key.directory(),
          directory -> {
            if (wasEmpty) {
              directory.addPage(0, new EntryPage(List.of(), true));
            }
            directory.put(key.name(), change.getValue().after());
          });
    }
  }

  /** Updates the chunks that are cached, and adds those whose earlier extents need not be known. */
  private void applyExtents(ChangeSet changes, @Nullable Inode before, Inode after) {
    ExtentChanges extents = requireNonNull(changes.extents().get(after.number()));
    for (long index : extents.chunks(changes.changesLayout(after.number()))) {
      Chunk old =
          before == null
                  || before.attributes().used() == 0
                  || before.attributes().size() <= Chunk.startOf(index)
                  || extents.erased().encloses(Chunk.rangeOf(index))
              ? Chunk.EMPTY
              : all.chunks.asMap().get(key(before, index)); // Counts as neither a hit nor a miss.
      if (old != null) {
        putChunk(after, index, extents.applyTo(old, index));
      }
    }
  }

  public @Nullable Inode inode(long number) {
    return all.inodes.get(space, number);
  }

  public void putInode(Inode inode) {
    if (all.sizes.attributes() > 0) {
      all.inodes.put(space, inode.number(), inode);
    }
  }

  void removeInode(long number) {
    all.inodes.put(space, number, null);
    all.directories.invalidate(key(number));
  }

  public @Nullable Xattrs xattrs(long number) {
    return all.xattrs.getIfPresent(key(number));
  }

  public void putXattrs(long number, Xattrs xattrs) {
    if (xattrs.values().isEmpty()) {
      all.xattrs.invalidate(key(number)); // The inode says that it has none.
    } else if (all.sizes.attributes() > 0) {
      all.xattrs.put(key(number), xattrs);
    }
  }

  public @Nullable CachedDirectory directory(long number) {
    return all.directories.getIfPresent(key(number));
  }

  /** Counts a request for a name or a page, which a cached directory may or may not know. */
  public void countNameRequest(boolean isHit) {
    (isHit ? all.nameHits : all.nameMisses).increment();
  }

  /** Tells whether a listing that is read now can be served from memory later. */
  public boolean keepsListings() {
    return all.sizes.names() > 0 && all.sizes.attributes() > 0;
  }

  /**
   * Changes what is known of a directory. One that outgrows half the cache is forgotten, so that it
   * cannot push out all the others.
   */
  public void updateDirectory(long number, Consumer<CachedDirectory> change) {
    if (all.sizes.names() == 0) {
      return;
    }
    CachedDirectory directory =
        Objects.requireNonNullElseGet(directory(number), () -> new CachedDirectory(number));
    change.accept(directory);
    if (directory.weight() > Math.min(all.sizes.names(), Integer.MAX_VALUE) / 2) {
      all.directories.invalidate(key(number));
    } else {
      all.directories.put(key(number), directory); // Weighs it again.
    }
  }

  public @Nullable Chunk chunk(Inode file, long index) {
    return all.chunks.getIfPresent(key(file, index));
  }

  public void putChunk(Inode file, long index, Chunk chunk) {
    if (all.sizes.data() > 0) {
      all.chunks.put(key(file, index), chunk);
    }
  }

  public @Nullable CachedBlob blob(long id) {
    return all.blobs.get(key(id));
  }

  public void putBlob(Blob blob) {
    put(blob.id(), new CachedBlob(null, BlobPart.whole(blob)));
  }

  /** Offers a part of a blob to the cache, and returns it in the form that is read from. */
  public CachedBlob putPart(BlobPart part) {
    // Of two parts that are added at once, one may be forgotten.
    return put(part.blob(), new CachedBlob(all.blobs.peek(key(part.blob())), part));
  }

  private CachedBlob put(long id, CachedBlob cached) {
    if (all.sizes.data() > 0) {
      all.blobs.put(key(id), cached);
    }
    return cached;
  }

  private Caches.Key key(long number) {
    return new Caches.Key(space, number);
  }

  private Caches.ChunkKey key(Inode file, long index) {
    return new Caches.ChunkKey(space, file.number(), file.layout(), index);
  }
}
