package pgnfs.store;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Where a volume's writer last put some inodes in their table. Going straight there avoids the
 * chain of dead versions that a busy row grows while any old transaction is open. A ctid is only a
 * hint: the database looks for a row that is no longer there.
 */
final class CtidCache {
  /** Only the busiest rows gain from a remembered ctid. */
  private static final int MAX_SIZE = 1024;

  private static final Pattern ID_AND_CTID = Pattern.compile("(\\d+)(\\(\\d+,\\d+\\))");

  /** In the order of their last use. */
  private final Map<Long, String> ctids = new LinkedHashMap<>(16, 0.75f, true);

  /** Takes the result of {@code commit_changes}. */
  void remember(String result) {
    for (Matcher found = ID_AND_CTID.matcher(result); found.find(); ) {
      ctids.put(Long.parseLong(found.group(1)), '"' + found.group(2) + '"');
      if (ctids.size() > MAX_SIZE) {
        ctids.remove(ctids.keySet().iterator().next());
      }
    }
  }

  /** Returns the text of an array with the ctid of each inode, or null where none is known. */
  String toText(List<Long> inodes) {
    var array = new StringJoiner(",", "{", "}");
    inodes.forEach(inode -> array.add(ctids.getOrDefault(inode, "NULL")));
    return array.toString();
  }
}
