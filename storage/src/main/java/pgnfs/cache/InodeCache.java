package pgnfs.cache;

import static java.util.Objects.requireNonNullElse;

import com.github.benmanes.caffeine.cache.Cache;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;
import pgnfs.model.Inode;

/** Keeps inodes, and evicts them by the block. */
final class InodeCache {
  private final Cache<Caches.Key, InodeBlock> blocks;
  private final LongAdder hits = new LongAdder();
  private final LongAdder misses = new LongAdder();

  InodeCache(long maxBytes) {
    blocks = Caches.<Caches.Key, InodeBlock>bounded(maxBytes, InodeBlock::weight).build();
  }

  @Nullable Inode get(long space, long number) {
    InodeBlock block = blocks.getIfPresent(key(space, number));
    Inode inode = block == null ? null : block.get(number);
    (inode == null ? misses : hits).increment();
    return inode;
  }

  /** Records an inode, or with null forgets it. */
  void put(long space, long number, @Nullable Inode inode) {
    blocks
        .asMap()
        .compute(
            key(space, number),
            (key, old) -> {
              InodeBlock block = requireNonNullElse(old, InodeBlock.EMPTY).with(number, inode);
              return block.isEmpty() ? null : block;
            });
  }

  void clear() {
    blocks.invalidateAll();
  }

  Caches.Gauges gauges() {
    return new Caches.Gauges(hits::sum, misses::sum, () -> Caches.bytesOf(blocks));
  }

  private static Caches.Key key(long space, long number) {
    return new Caches.Key(space, InodeBlock.of(number));
  }
}
