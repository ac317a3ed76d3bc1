package pgnfs.posix;

import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;
import pgnfs.fs.Caller;
import pgnfs.fs.Name;
import pgnfs.fs.Rights;
import pgnfs.model.Entry;
import pgnfs.model.Inode;

/**
 * What the present leaves of the rights to a file in the past, so that closing a file closes its
 * earlier versions too. It is judged by the same file if that still has a name, and otherwise by
 * the one in its place, since editors and SQL save a file by replacing it.
 */
public final class PresentRights {
  private PresentRights() {}

  /** Returns bits of {@link Rights}, and all of them if the file has no counterpart. */
  public static int of(Rows past, Rows present, Caller caller, Inode file) {
    Inode same = named(present, file.number());
    if (same != null) {
      return isOutOfReach(present, caller, file, same) ? 0 : Permissions.rightsOf(caller, same);
    }
    Inode successor = successor(past, present, file);
    // Somebody else's new file does not take the caller's own deleted one away.
    return successor == null
            || successor.attributes().type() != file.attributes().type()
            || Permissions.controls(caller, file)
        ? Rights.ALL
        : Permissions.rightsOf(caller, successor);
  }

  /** Tells whether a file's only name has moved to where the caller may not search. */
  private static boolean isOutOfReach(Rows present, Caller caller, Inode then, Inode now) {
    boolean hasOneName =
        now.isDirectory() || (now.attributes().links() == 1 && !now.name().isEmpty());
    return hasOneName
        && now.parent() != then.parent()
        && !present.ancestry(present.referenced(now.parent())).stream()
            .allMatch(directory -> Permissions.grants(caller, directory, Rights.EXECUTE));
  }

  /** Goes up to the nearest directory that still exists, and from there down by the same names. */
  private static @Nullable Inode successor(Rows past, Rows present, Inode file) {
    Deque<Name> names = new ArrayDeque<>();
    Inode found = null;
    for (Inode at = file; found == null; at = past.referenced(at.parent())) {
      if (at.name().isEmpty() || at.attributes().links() == 0) {
        return null;
      }
      names.push(new Name(at.name()));
      found = named(present, at.parent());
    }
    for (Name name : names) {
      Entry entry = present.find(found, name);
      if (entry == null) {
        return null;
      }
      found = present.referenced(entry.inode());
    }
    return found;
  }

  private static @Nullable Inode named(Rows rows, long number) {
    Inode file = rows.visibleInode(number);
    return file == null || file.attributes().links() == 0 ? null : file;
  }
}
