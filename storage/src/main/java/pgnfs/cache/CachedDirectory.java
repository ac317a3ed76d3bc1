package pgnfs.cache;

import static pgnfs.cache.NameTable.NONE;
import static pgnfs.cache.NameTable.NO_INODE;

import com.google.common.primitives.Ints;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.IntUnaryOperator;
import org.jspecify.annotations.Nullable;
import pgnfs.fs.Name;
import pgnfs.model.Entry;
import pgnfs.model.EntryPage;

/**
 * What is known of one directory: some names, some absent names, and its whole listing up to some
 * cookie. Once that listing reaches the end, every other name is known to be absent, so a create
 * needs no query.
 */
public final class CachedDirectory {
  /** The heap that the objects take, besides the contents of their arrays. */
  private static final int BASE_BYTES = 200;

  /** So that a small directory is not built anew at every change. */
  private static final int SPARE_ROWS = 8;

  private static final long END = Long.MAX_VALUE;

  private final long number;

  // Guarded by this.
  private NameTable table = new NameTable(1);
  private int entries;
  private long listedUpTo;

  /** The rows of the entries up to that cookie, in its order, among some that have no inode now. */
  private int[] listing = new int[1];

  private int listed;

  CachedDirectory(long number) {
    this.number = number;
  }

  /** Returns the entry, or empty if there is none, or null if that is not known. */
  @SuppressWarnings("NullableOptional") // There are three answers.
  public synchronized @Nullable Optional<Entry> find(Name name) {
    int row = table.find(name);
    if (isEntry(row)) {
      return Optional.of(entry(row, name));
    }
    return row != NONE || listedUpTo == END ? Optional.empty() : null;
  }

  /** Returns entries after the cookie, at least one unless none exists, or null if not known. */
  public synchronized @Nullable EntryPage page(long afterCookie, int limit) {
    List<Entry> found = new ArrayList<>();
    for (int at = firstAfter(afterCookie); at < listed; at++) {
      int row = listing[at];
      if (isEntry(row)) {
        if (found.size() == limit) {
          return new EntryPage(found, false);
        }
        found.add(entry(row, table.name(row)));
      }
    }
    return found.isEmpty() && listedUpTo != END ? null : new EntryPage(found, listedUpTo == END);
  }

  /** Tells whether a page that follows the cookie would extend the known listing. */
  public synchronized boolean isListedUpTo(long cookie) {
    return cookie <= listedUpTo;
  }

  /** Records a name, or with null that it is absent. */
  public synchronized void put(Name name, @Nullable Entry entry) {
    if (entry != null) {
      record(entry);
    } else {
      int row = table.find(name);
      if (isEntry(row)) {
        table.clearInode(row);
        entries--;
      } else if (row == NONE && listedUpTo != END) {
        table.add(name, 0, NO_INODE);
      }
    }
    int needed = listedUpTo == END ? entries : table.distinctNames();
    if (table.rows() > 2 * needed + SPARE_ROWS) {
      dropNeedlessRows(needed);
    } else if (listed > 2 * entries + SPARE_ROWS) {
      keepListedEntries(row -> row);
    }
  }

  /** Records all the entries that follow a cookie, as far as the page goes. */
  public synchronized void addPage(long afterCookie, EntryPage page) {
    boolean continues = isListedUpTo(afterCookie);
    for (Entry entry : page.entries()) {
      int row = record(entry);
      if (continues && entry.cookie() > listedUpTo) {
        list(row);
        listedUpTo = entry.cookie();
      }
    }
    if (continues && page.last()) {
      listedUpTo = END;
    }
  }

  synchronized int weight() {
    return Ints.saturatedCast(BASE_BYTES + table.bytes() + (long) Integer.BYTES * listing.length);
  }

  /** Returns the entry's row, which it adds unless it is there. */
  private int record(Entry entry) {
    int row = table.find(entry.name());
    if (!isEntry(row)) {
      entries++;
    } else if (table.cookie(row) == entry.cookie() && table.inode(row) == entry.inode()) {
      return row;
    }
    row = table.add(entry.name(), entry.cookie(), entry.inode());
    if (entry.cookie() <= listedUpTo) {
      list(row);
    }
    return row;
  }

  /** Nothing moves if the entry's cookie is the greatest, or that of one which it replaces. */
  private void list(int row) {
    int at = firstAfter(table.cookie(row));
    if (at > 0 && !isEntry(listing[at - 1])) {
      listing[at - 1] = row;
      return;
    }
    if (listed == listing.length) {
      listing = Arrays.copyOf(listing, NameTable.grown(listed));
    }
    System.arraycopy(listing, at, listing, at + 1, listed++ - at);
    listing[at] = row;
  }

  private int firstAfter(long cookie) {
    int low = 0;
    for (int high = listed; low < high; ) {
      int middle = (low + high) >>> 1;
      if (table.cookie(listing[middle]) > cookie) {
        high = middle;
      } else {
        low = middle + 1;
      }
    }
    return low;
  }

  private void dropNeedlessRows(int needed) {
    var kept = new NameTable(needed);
    int[] newRows = new int[table.rows()];
    for (int row = 0; row < table.rows(); row++) {
      if (isEntry(row) || (listedUpTo != END && table.find(table.name(row)) == row)) {
        newRows[row] = kept.add(table.name(row), table.cookie(row), table.inode(row));
      }
    }
    keepListedEntries(row -> newRows[row]);
    table = kept;
  }

  private void keepListedEntries(IntUnaryOperator newRow) {
    listing = Arrays.stream(listing, 0, listed).filter(this::isEntry).map(newRow).toArray();
    listed = listing.length;
  }

  private boolean isEntry(int row) {
    return row != NONE && table.inode(row) != NO_INODE;
  }

  private Entry entry(int row, Name name) {
    return new Entry(number, name, table.cookie(row), table.inode(row));
  }
}
