package pgnfs.cache;

import com.google.common.collect.ImmutableList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import pgnfs.model.Inode;

/**
 * The cached inodes among 32 consecutive numbers. They share one entry of the cache, since that is
 * three times the size of a {@link PackedInode}. It never changes.
 */
final class InodeBlock {
  private static final int SLOTS = 32;

  static final InodeBlock EMPTY = new InodeBlock(new char[SLOTS + 1], new byte[0], List.of());

  /** The heap that an empty block takes, and that an inode does if it is not packed. */
  private static final int BASE_BYTES = 130;

  private static final int INODE_BYTES = 280;
  private static final int ACE_BYTES = 40;

  /**
   * Where each slot's bytes start, and the last one's end. A slot with none has no packed inode.
   */
  private final char[] starts;

  private final byte[] packed;
  private final List<Inode> others;

  private InodeBlock(char[] starts, byte[] packed, List<Inode> others) {
    this.starts = starts;
    this.packed = packed;
    this.others = others;
  }

  /** Returns the number of the block that an inode belongs to. */
  static long of(long number) {
    return Math.floorDiv(number, SLOTS);
  }

  @Nullable Inode get(long number) {
    int slot = Math.floorMod(number, SLOTS);
    if (starts[slot] < starts[slot + 1]) {
      return PackedInode.unpack(number, packed, starts[slot], starts[slot + 1]);
    }
    for (Inode inode : others) {
      if (inode.number() == number) {
        return inode;
      }
    }
    return null;
  }

  /** Returns a copy that has the inode, or with null none of that number. */
  InodeBlock with(long number, @Nullable Inode inode) {
    boolean packs = inode != null && PackedInode.suits(inode);
    byte[] added = inode != null && packs ? PackedInode.pack(inode) : EMPTY.packed;
    int slot = Math.floorMod(number, SLOTS);
    int from = starts[slot];
    int to = starts[slot + 1];
    int growth = added.length - (to - from);
    byte[] bytes = new byte[packed.length + growth];
    System.arraycopy(packed, 0, bytes, 0, from);
    System.arraycopy(added, 0, bytes, from, added.length);
    System.arraycopy(packed, to, bytes, to + growth, packed.length - to);
    char[] moved = starts.clone();
    for (int later = slot + 1; later <= SLOTS; later++) {
      moved[later] = (char) (moved[later] + growth);
    }
    return new InodeBlock(moved, bytes, othersWith(number, packs ? null : inode));
  }

  boolean isEmpty() {
    return packed.length == 0 && others.isEmpty();
  }

  int weight() {
    int bytes = BASE_BYTES + packed.length;
    for (Inode inode : others) {
      bytes += INODE_BYTES + inode.name().length() + inode.target().length();
      if (inode.acl() != null) {
        // The entries that are stored and those that are shown, and as much as four for their
        // lists.
        int shown = inode.attributes().effectiveAcl().entries().size();
        bytes += ACE_BYTES * (4 + inode.acl().source().entries().size() + shown);
      }
    }
    return bytes;
  }

  private List<Inode> othersWith(long number, @Nullable Inode inode) {
    if (others.isEmpty() && inode == null) {
      return others;
    }
    ImmutableList.Builder<Inode> kept = ImmutableList.builder();
    others.stream().filter(other -> other.number() != number).forEach(kept::add);
    return (inode == null ? kept : kept.add(inode)).build();
  }
}
