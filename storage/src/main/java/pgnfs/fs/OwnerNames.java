package pgnfs.fs;

import com.google.common.base.CharMatcher;
import com.google.common.primitives.Longs;
import java.util.Optional;
import pgnfs.base.Bytes;

/** Resolves the text by which NFSv4 gives a user or a group (RFC 8881 5.9). */
public interface OwnerNames {
  /** Knows no names, and so leaves only numbers. */
  OwnerNames NONE = (name, isGroup) -> Optional.empty();

  /** Returns the uid or gid that a name stands for. May wait. */
  Optional<Integer> find(Bytes name, boolean isGroup);

  /** Returns the uid or gid for a decimal number, or else for a name. */
  default Optional<Integer> idOf(Bytes text, boolean isGroup) {
    String digits = text.toString();
    if (!CharMatcher.inRange('0', '9').matchesAllOf(digits)) {
      return find(text, isGroup);
    }
    return Optional.ofNullable(Longs.tryParse(digits))
        .filter(id -> id >>> Integer.SIZE == 0)
        .map(Long::intValue);
  }
}
