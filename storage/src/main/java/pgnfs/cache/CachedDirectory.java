package pgnfs.cache;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import org.jspecify.annotations.Nullable;
import pgnfs.fs.Name;
import pgnfs.tree.Entry;
import pgnfs.tree.EntryPage;

/**
 * What is known of one directory: some names, some absent names, and its whole listing up to some
 * cookie. Once that listing reaches the end, every other name is known to be absent, so a create
 * needs no query. One thread at a time changes it, and any may read it.
 */
public final class CachedDirectory {
  /** The heap that an empty directory and one name take, besides the name's bytes. */
  private static final int BASE_BYTES = 200;

  private static final int NAME_BYTES = 240;
  private static final long END = Long.MAX_VALUE;

  private final Map<Name, Optional<Entry>> byName = new ConcurrentHashMap<>(4);
  private final NavigableMap<Long, Entry> byCookie = new ConcurrentSkipListMap<>();
  private volatile long listedUpTo;
  private int weight = BASE_BYTES;

  CachedDirectory() {}

  /** Returns the entry, or empty if there is none, or null if that is not known. */
  @SuppressWarnings("NullableOptional") // There are three answers.
  public @Nullable Optional<Entry> find(Name name) {
    boolean complete = listedUpTo == END; // Read first: it is set after the entries are added.
    Optional<Entry> known = byName.get(name);
    return known == null && complete ? Optional.empty() : known;
  }

  /** Returns entries after the cookie, at least one unless none exists, or null if not known. */
  public @Nullable EntryPage page(long afterCookie, int limit) {
    long known = listedUpTo;
    if (afterCookie > known) {
      return null;
    }
    List<Entry> entries = new ArrayList<>();
    for (Entry entry : byCookie.subMap(afterCookie, false, known, true).values()) {
      if (entries.size() == limit) {
        return new EntryPage(entries, false);
      }
      entries.add(entry);
    }
    return entries.isEmpty() && known != END ? null : new EntryPage(entries, known == END);
  }

  /** Tells whether a page that follows the cookie would extend the known listing. */
  public boolean isListedUpTo(long cookie) {
    return cookie <= listedUpTo;
  }

  /** Records a name, or with null that it is absent. */
  public void put(Name name, @Nullable Entry entry) {
    boolean needed = entry != null || listedUpTo != END;
    Optional<Entry> old =
        needed ? byName.put(name, Optional.ofNullable(entry)) : byName.remove(name);
    if (old != null) {
      weight -= NAME_BYTES + name.bytes().length();
      // A rename may have given the cookie to another name already.
      old.ifPresent(gone -> byCookie.remove(gone.cookie(), gone));
    }
    if (needed) {
      weight += NAME_BYTES + name.bytes().length();
    }
    if (entry != null) {
      byCookie.put(entry.cookie(), entry);
    }
  }

  /** Records all the entries that follow a cookie, as far as the page goes. */
  public void addPage(long afterCookie, EntryPage page) {
    for (Entry entry : page.entries()) {
      if (!byName.containsKey(entry.name())) {
        put(entry.name(), entry);
      }
    }
    if (isListedUpTo(afterCookie)) {
      long reached = page.last() ? END : page.entries().get(page.entries().size() - 1).cookie();
      listedUpTo = Math.max(listedUpTo, reached);
    }
  }

  int weight() {
    return weight;
  }
}
