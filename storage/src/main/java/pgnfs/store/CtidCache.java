package pgnfs.store;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/**
 * Where a volume's writer last put some inodes in their table. Going straight there avoids the
 * chain of dead versions that a busy row grows while any old transaction is open.
 */
final class CtidCache {
  /** Only the busiest rows gain from a remembered place. */
  private static final int MAX_PLACES = 1024;

  /** A ctid, which is sure while the count of doubts is the same. */
  private record Place(String ctid, long doubts) {}

  /** In the order of their last use. */
  private final Map<Long, Place> places = new LinkedHashMap<>(MAX_PLACES, 0.75f, true);

  private long doubts;

  void put(long inode, String ctid) {
    places.put(inode, new Place(ctid, doubts));
    if (places.size() > MAX_PLACES) {
      places.remove(places.keySet().iterator().next());
    }
  }

  @Nullable String of(long inode) {
    Place place = places.get(inode);
    return place == null ? null : place.ctid();
  }

  /** Notes that any row may have moved. Its place is still the best guess. */
  void doubt() {
    doubts++;
  }

  /** Tells whether the place of each inode is either sure or unknown. */
  boolean areSure(List<Long> inodes) {
    for (Long inode : inodes) {
      Place place = places.get(inode);
      if (place != null && place.doubts() != doubts) {
        return false;
      }
    }
    return true;
  }

  /** Returns the text of an array with the place of each inode, or null where none is known. */
  String toText(List<Long> inodes) {
    var array = new StringJoiner(",", "{", "}");
    for (long inode : inodes) {
      String place = of(inode);
      array.add(place == null ? "NULL" : '"' + place + '"');
    }
    return array.toString();
  }
}
