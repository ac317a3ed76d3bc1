package pgnfs.net;

import java.net.InetAddress;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A round-robin queue: client addresses take turns, and each address's items keep their order. So
 * an address gains nothing by queueing more. Its owner must guard it with a lock.
 */
final class FairQueue<T> {
  /** The address whose turn is next comes first. No line is empty. */
  private final Map<InetAddress, Set<T>> lines = new LinkedHashMap<>();

  /** Adds an item to its address's line. One that is there already keeps its place. */
  void add(InetAddress client, T item) {
    lines.computeIfAbsent(client, key -> new LinkedHashSet<>()).add(item);
  }

  /** Returns the item whose turn it is, passing over an address whose first item is not ready. */
  @Nullable T peek(Predicate<T> isReady) {
    for (Set<T> line : lines.values()) {
      T first = line.iterator().next();
      if (isReady.test(first)) {
        return first;
      }
    }
    return null;
  }

  /** Removes an item, which ends its address's turn. Returns false if it was not queued. */
  boolean remove(InetAddress client, T item) {
    Set<T> line = lines.get(client);
    if (line == null || !line.remove(item)) {
      return false;
    }
    lines.remove(client);
    if (!line.isEmpty()) {
      lines.put(client, line);
    }
    return true;
  }

  /** Returns an address's items, which the caller must not change. */
  Set<T> lineOf(InetAddress client) {
    return lines.getOrDefault(client, Set.of());
  }

  List<T> all() {
    return lines.values().stream().flatMap(Set::stream).toList();
  }

  void clear() {
    lines.clear();
  }
}
