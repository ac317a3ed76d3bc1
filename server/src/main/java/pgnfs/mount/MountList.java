package pgnfs.mount;

import java.net.InetAddress;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import pgnfs.base.Bytes;
import pgnfs.export.ExportPath;

/**
 * Who has mounted what, for DUMP. The list is only advice (RFC 1813 5.2.2), so it lives in memory
 * and forgets its oldest entry when it is full.
 */
final class MountList {
  /** Few enough that entries with the longest paths fit in one reply. */
  static final int MAX_ENTRIES = 900;

  record Entry(InetAddress client, ExportPath export, Bytes path) {}

  /** Oldest first. Guarded by this. */
  private final Set<Entry> entries = new LinkedHashSet<>();

  synchronized void add(Entry entry) {
    entries.remove(entry);
    entries.add(entry);
    if (entries.size() > MAX_ENTRIES) {
      entries.remove(entries.iterator().next());
    }
  }

  synchronized void remove(InetAddress client, Predicate<Bytes> path) {
    entries.removeIf(entry -> entry.client().equals(client) && path.test(entry.path()));
  }

  synchronized List<Entry> entries() {
    return List.copyOf(entries);
  }
}
