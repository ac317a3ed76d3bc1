package pgnfs.posix;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import pgnfs.fs.Caller;
import pgnfs.fs.Name;
import pgnfs.fs.Rights;
import pgnfs.model.Entry;
import pgnfs.model.Inode;

/**
 * What is left of the rights that a file in the past grants, so that closing a file closes its
 * earlier versions too. It is judged by the same file if that still has a name, and otherwise by
 * the one in its place, since editors and SQL save a file by replacing it.
 */
public final class PresentRights {
  private PresentRights() {}

  /** Returns bits of {@link Rights}, and all of them if the file has no counterpart. */
  public static int of(Rows past, Rows present, Caller caller, Inode file) {
    Inode same = named(present, file.number());
    if (same != null) {
      boolean isBarred =
          isOutOfReach(present, caller, file, same)
              || wasOutOfReach(past, present, caller, file, same);
      return isBarred ? 0 : Permissions.rightsOf(caller, same);
    }
    Inode successor = successor(past, present, file);
    // Somebody else's new file does not take the caller's own deleted one away.
    return successor == null
            || successor.attributes().type() != file.attributes().type()
            || Permissions.controls(caller, file)
        ? Rights.ALL
        : Permissions.rightsOf(caller, successor);
  }

  /** Tells whether a file has left its directory for one that the caller cannot get to. */
  private static boolean isOutOfReach(Rows present, Caller caller, Inode then, Inode now) {
    if (now.parent() == then.parent() || now.name().isEmpty()) {
      return false;
    }
    Inode holder = then.name().isEmpty() ? null : named(present, then.parent());
    Entry old = holder == null ? null : present.find(holder, new Name(then.name()));
    return (old == null || old.inode() != now.number())
        && !barriers(present, caller, now).isEmpty();
  }

  /**
   * A directory's {@code .snapshots} leads into the past below the directories that were above it.
   * So this tells whether one of those kept the caller out, unless the caller gets past it now too,
   * as through a mount of a subdirectory.
   */
  private static boolean wasOutOfReach(
      Rows past, Rows present, Caller caller, Inode then, Inode now) {
    return then.number() == past.view().top()
        && !barriers(present, caller, now).containsAll(barriers(past, caller, then));
  }

  /** Returns the numbers of the directories above a file that the caller may not search. */
  private static Set<Long> barriers(Rows rows, Caller caller, Inode file) {
    Stream<Inode> above = rows.ancestry(rows.referenced(file.parent())).stream();
    return Stream.concat(above, Stream.of(rows.referenced(Inode.ROOT)))
        .filter(directory -> !Permissions.grants(caller, directory, Rights.EXECUTE))
        .map(Inode::number)
        .collect(Collectors.toSet());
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
