package pgnfs.store;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Where a volume's writer last put some inodes in their table. Going straight there avoids the
 * chain of dead versions that a busy row grows while any old transaction is open.
 */
final class CtidCache {
  /** Only the busiest rows gain from a remembered ctid. */
  private static final int MAX_SIZE = 1024;

  private static final Pattern ID_AND_CTID = Pattern.compile("(\\d+)(\\(\\d+,\\d+\\))");

  /** A ctid, and the position of the last commit from outside when it was learnt. */
  private record Known(String ctid, long outside) {}

  /** In the order of their last use. */
  private final Map<Long, Known> known = new LinkedHashMap<>(16, 0.75f, true);

  /** Takes a commit's result, such as "7(0,1)8(0,2)": each inode that it updated, and its ctid. */
  void remember(String result, LogRow commit) {
    for (Matcher found = ID_AND_CTID.matcher(result); found.find(); ) {
      known.put(Long.parseLong(found.group(1)), new Known(found.group(2), commit.outside()));
      if (known.size() > MAX_SIZE) {
        known.remove(known.keySet().iterator().next());
      }
    }
  }

  @Nullable String of(long inode) {
    Known row = known.get(inode);
    return row == null ? null : row.ctid();
  }

  /** Tells whether somebody else has committed since one of these ctids was learnt. */
  boolean mayHaveMoved(List<Long> inodes, LogRow last) {
    return inodes.stream()
        .map(known::get)
        .anyMatch(row -> row != null && row.outside() != last.outside());
  }

  /** Returns the text of an array with the ctid of each inode, or null where none is known. */
  String toText(List<Long> inodes) {
    var array = new StringJoiner(",", "{", "}");
    for (long inode : inodes) {
      String ctid = of(inode);
      array.add(ctid == null ? "NULL" : '"' + ctid + '"');
    }
    return array.toString();
  }
}
