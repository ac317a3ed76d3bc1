package pgnfs.posix;

import com.google.common.collect.ImmutableSortedMap;
import java.util.List;
import java.util.TreeMap;
import pgnfs.fs.AttributeUpdate;
import pgnfs.fs.FileType;
import pgnfs.model.Extent;
import pgnfs.model.Inode;
import pgnfs.model.Xattrs;

/**
 * The steps that putting a copy of a tree in place needs beyond a client's calls. They check no
 * permission and no quota, and they leave a file's modification time as it is.
 */
public final class Restoration {
  private Restoration() {}

  /** Replaces a file's contents from an offset on, with extents that lie within its size. */
  public static void replaceFrom(Draft draft, long number, long from, List<Extent> extents) {
    long size = draft.referenced(number).attributes().size();
    if (from < size) {
      draft.erase(number, from, size);
    }
    draft.map(number, extents);
    draft.put(draft.referenced(number).edit().changed(draft.now()).done());
  }

  /** Tells the feed that a file's contents are complete. */
  public static void announce(Draft draft, long number) {
    draft.feed().written(draft.referenced(number));
  }

  /** Tells whether a file has the mode and ACL that it would get if it were created now. */
  public static boolean isProtectedAsNew(Inode directory, Inode file, AttributeUpdate initial) {
    FileType type = file.attributes().type();
    return type == FileType.SYMLINK
        || Protection.initial(directory, type, initial)
            .equals(new Protection(file.attributes().mode(), file.acl()));
  }

  /** Gives a file the mode and ACL that it would get if it were created now. */
  public static void protectAsNew(
      Draft draft, Inode directory, Inode file, AttributeUpdate initial) {
    Protection given = Protection.initial(directory, file.attributes().type(), initial);
    Inode next = file.edit().mode(given.mode()).acl(given.acl()).changed(draft.now()).done();
    draft.feed().noteProtection(file, draft.put(next));
  }

  /** Sets several extended attributes at once, so that only the result has to fit. */
  public static void addXattrs(Draft draft, long number, Xattrs added) {
    if (added.values().isEmpty()) {
      return;
    }
    var all = new TreeMap<>(draft.xattrs(draft.referenced(number)).values());
    all.putAll(added.values());
    replaceXattrs(draft, number, new Xattrs(ImmutableSortedMap.copyOfSorted(all)));
  }

  /** Gives a file these extended attributes and no others. */
  public static void replaceXattrs(Draft draft, long number, Xattrs all) {
    Inode file = draft.referenced(number);
    Xattrs old = draft.xattrs(file);
    if (!all.equals(old)) {
      XattrRules.replace(draft, file, old, all);
    }
  }

  /** Makes a file go on recording the name that it had in an earlier version, if it had one. */
  public static void keepName(Draft draft, Inode earlier) {
    if (!earlier.name().isEmpty()) {
      Inode file = draft.referenced(earlier.number());
      draft.put(file.edit().place(earlier.parent(), earlier.name()).done());
    }
  }

  /** Marks an orphan as one whose removal no client knows of, as an SQL writer does. */
  public static void markRemovedOutside(Draft draft, long number) {
    Inode file = draft.referenced(number);
    draft.put(file.edit().place(0, file.name()).done());
  }
}
