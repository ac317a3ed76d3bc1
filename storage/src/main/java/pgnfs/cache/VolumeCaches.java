package pgnfs.cache;

import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import pgnfs.model.Blob;
import pgnfs.model.BlobPart;
import pgnfs.model.Chunk;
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

  public @Nullable Inode inode(long number) {
    return all.inodes.get(space, number);
  }

  public void putInode(Inode inode) {
    if (all.sizes.attributes() > 0) {
      all.inodes.put(space, inode.number(), inode);
    }
  }

  public void removeInode(long number) {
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
