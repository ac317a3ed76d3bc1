package pgnfs.store;

import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Where this process last put some of a volume's inodes in their table. Going straight there avoids
 * the chain of dead versions that a busy row grows while any old transaction is open. The database
 * checks each such hint, so a wrong one does no harm.
 */
final class CtidCache {
  /** Only the busiest rows gain from a remembered ctid, and a batch is sent all of them. */
  private static final int MAX_SIZE = 256;

  private static final Pattern ID_AND_CTID = Pattern.compile("(\\d+)(\\(\\d+,\\d+\\))");

  /** In the order of their last use. */
  private final Map<Long, String> known = new LinkedHashMap<>(16, 0.75f, true);

  /** Takes a commit's result, such as "7(0,1)8(0,2)": each inode that it updated, and its ctid. */
  synchronized void remember(String result) {
    for (Matcher found = ID_AND_CTID.matcher(result); found.find(); ) {
      known.put(Long.parseLong(found.group(1)), found.group(2));
      if (known.size() > MAX_SIZE) {
        known.remove(known.keySet().iterator().next());
      }
    }
  }

  synchronized Map<Long, String> all() {
    return Map.copyOf(known);
  }

  /** Returns the text of an array with the ctid of each inode, or null where none is known. */
  synchronized String of(List<Long> inodes) {
    return toText(inodes.stream().map(known::get).toList());
  }

  static String toText(Collection<@Nullable String> ctids) {
    var array = new StringJoiner(",", "{", "}");
    ctids.forEach(ctid -> array.add(ctid == null ? "NULL" : '"' + ctid + '"'));
    return array.toString();
  }
}
