package pgnfs.read;

import java.util.concurrent.atomic.AtomicLongArray;
import java.util.function.IntToLongFunction;
import java.util.stream.IntStream;
import pgnfs.fs.Name;
import pgnfs.model.ChangeSet;
import pgnfs.model.Edit;
import pgnfs.model.ExtentChanges;
import pgnfs.model.Inode;

/**
 * For each key of a volume, the number of the last publication that changed it. Keys share slots by
 * hash, which costs a reader only a needless retry. The table starts small and grows with use, so a
 * quiet volume takes little heap. Any thread may read it, and one at a time may change it.
 */
final class Stamps {
  private static final int FIRST_SLOTS = 1 << 5;
  private static final int MAX_SLOTS = 1 << 13;

  private volatile AtomicLongArray slots = new AtomicLongArray(FIRST_SLOTS);
  private int setSinceGrowth;

  /** Covers the file's row, its buffered writes, and for a directory its listing. */
  static int slotOfInode(long number) {
    return slot(number, -1);
  }

  /** Covers all of a file's chunks at once. */
  static int slotOfLayout(long number) {
    return slot(number, -2);
  }

  static int slotOfXattrs(long number) {
    return slot(number, -3);
  }

  static int slotOfChunk(long number, long index) {
    return slot(number, index);
  }

  static int slotOfEntry(long directory, Name name) {
    return slot(directory, name.hashCode());
  }

  private static int slot(long first, long second) {
    long mixed = (first * 0x9e3779b97f4a7c15L + second) * 0xbf58476d1ce4e5b9L;
    return (int) (mixed >>> 40);
  }

  long get(int slot) {
    AtomicLongArray table = slots;
    return table.get(slot & (table.length() - 1));
  }

  void set(int slot, long publication) {
    if (slots.length() < MAX_SLOTS && ++setSinceGrowth > slots.length() / 4) {
      resize(2 * slots.length(), this::get);
    }
    slots.set(slot & (slots.length() - 1), publication);
  }

  /** Stamps every key that some changes touch. */
  void set(ChangeSet changes, long publication) {
    for (var file : changes.inodes().entrySet()) {
      long number = file.getKey();
      Edit<Inode> edit = file.getValue();
      set(slotOfInode(number), publication);
      if (edit.isExternal() || edit.after() == null || changes.xattrs().containsKey(number)) {
        set(slotOfXattrs(number), publication);
      }
      ExtentChanges extents = changes.extents().get(number);
      if (changes.changesLayout(number)) {
        set(slotOfLayout(number), publication);
      } else if (extents != null) {
        extents.chunks(false).forEach(index -> set(slotOfChunk(number, index), publication));
      }
    }
    changes.entries().keySet().forEach(k -> set(slotOfEntry(k.directory(), k.name()), publication));
  }

  void setAll(long publication) {
    resize(FIRST_SLOTS, slot -> publication);
  }

  private void resize(int length, IntToLongFunction stamp) {
    slots = new AtomicLongArray(IntStream.range(0, length).mapToLong(stamp).toArray());
    setSinceGrowth = 0;
  }
}
