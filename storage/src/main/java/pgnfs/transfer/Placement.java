package pgnfs.transfer;

import static pgnfs.fs.Caller.ROOT;

import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import pgnfs.base.Nanos;
import pgnfs.base.UserError;
import pgnfs.fs.AttributeUpdate;
import pgnfs.fs.Attributes;
import pgnfs.fs.FileSystem;
import pgnfs.fs.FileType;
import pgnfs.fs.FsException;
import pgnfs.fs.InodeId;
import pgnfs.fs.Name;
import pgnfs.fs.NewFile;
import pgnfs.fs.NewTime;
import pgnfs.fs.Removal;
import pgnfs.model.Entry;
import pgnfs.model.Extent;
import pgnfs.model.Inode;
import pgnfs.model.StoredAcl;
import pgnfs.posix.AttributeChanges;
import pgnfs.posix.Creation;
import pgnfs.posix.Draft;
import pgnfs.posix.Names;
import pgnfs.posix.Restoration;
import pgnfs.posix.Rows;

/**
 * Puts members at their paths in a draft, by the rules that clients' calls follow, as root. An
 * {@link Obstacle} is thrown before anything is changed.
 */
final class Placement {
  private Placement() {}

  /** Returns the file at a path, without following any symbolic link. */
  static @Nullable Inode find(Rows rows, TreePath path) {
    List<Inode> files = walk(rows, path);
    return files.size() > path.depth() ? files.get(path.depth()) : null;
  }

  /**
   * Returns the inode number of the file at the path of a member that is no directory, if at most
   * its contents differ, and otherwise zero. One with several names counts only under the name that
   * its inode records. So no two members can both keep it, if its names were parted in the source.
   */
  static long twin(Rows rows, Member member) {
    Inode found = find(rows, member.path());
    if (found == null || found.isDirectory()) {
      return 0;
    }
    Inode directory = walk(rows, member.path()).get(member.path().depth() - 1);
    return isTwin(directory, found, member) && rows.xattrs(found).equals(member.xattrs())
        ? found.number()
        : 0;
  }

  /**
   * The same test, of a file that has been found in a directory, but for its extended attributes.
   */
  static boolean isTwin(Inode directory, Inode found, Member member) {
    Attributes file = found.attributes();
    return file.type() == member.type()
        && (file.type() == FileType.SYMLINK || file.size() == member.size())
        && hasOwnersAndTime(file, member)
        && file.device().equals(member.device())
        && found.target().equals(member.target())
        && (file.links() == 1 || records(found, directory, member.path().name()))
        && Restoration.isProtectedAsNew(directory, found, initial(member));
  }

  /** Tells whether a directory is as it would be made now, but for its extended attributes. */
  static boolean isTwinDirectory(Inode holder, Inode directory, Member member) {
    return hasOwnersAndTime(directory.attributes(), member)
        && keepsProtection(holder, directory, member);
  }

  /** Tells whether a directory has the mode and the ACL that it would be made with now. */
  static boolean keepsProtection(Inode holder, Inode directory, Member member) {
    return Restoration.isProtectedAsNew(holder, directory, exactly(directory, member));
  }

  /** Tells whether to merge a member with a directory would change at most extended attributes. */
  static boolean isMerged(Inode directory, Member member) {
    return hasOwnersAndTime(directory.attributes(), member)
        && mergeOf(directory, member).equals(AttributeUpdate.NONE);
  }

  /**
   * Tells whether a regular file can be taken to have a member's contents, and be given its other
   * attributes. Another user's is not trusted, and one with more names might open to more users.
   */
  static boolean isAdjustable(Inode found, Member member) {
    Attributes file = found.attributes();
    return file.type() == FileType.REGULAR
        && member.type() == FileType.REGULAR
        && file.size() == member.size()
        && Nanos.of(file.mtime()) == Nanos.of(member.mtime())
        && file.uid() == member.uid()
        && file.links() == 1;
  }

  /** Gives a directory or an adjustable file the owners, mode, ACL and attributes of a new one. */
  static void adjust(Draft draft, Member member) {
    Inode file = find(draft, member.path());
    if (file == null || !(member.isDirectory() ? file.isDirectory() : isAdjustable(file, member))) {
      throw new Obstacle("somebody changed it in the volume meanwhile");
    }
    if (file.attributes().uid() != member.uid() || file.attributes().gid() != member.gid()) {
      AttributeChanges.set(
          draft,
          ROOT,
          file.attributes().id(),
          AttributeUpdate.NONE.withUid(member.uid()).withGid(member.gid()));
    }
    Inode holder = walk(draft, member.path()).get(Math.max(0, member.path().depth() - 1));
    Inode owned = draft.referenced(file.number());
    if (!Restoration.isProtectedAsNew(holder, owned, exactly(file, member))) {
      Restoration.protectAsNew(draft, holder, owned, exactly(file, member));
    }
    Restoration.replaceXattrs(draft, file.number(), member.xattrs());
  }

  /** Removes a file or an empty directory, and tells whether that was at the path. */
  static boolean remove(Draft draft, TreePath path, boolean isDirectory) {
    Inode file = find(draft, path);
    if (file == null || file.isDirectory() != isDirectory || file.entries() > 0) {
      return false;
    }
    Names.remove(
        draft,
        ROOT,
        directory(draft, path.parent()),
        path.name(),
        isDirectory ? Removal.DIRECTORY : Removal.FILE);
    return true;
  }

  /** Stores a member in place of any file at its path. A directory is merged with one there. */
  static void put(Draft draft, Member member, List<Extent> extents) {
    Inode file = find(draft, member.path());
    if (file != null && member.isDirectory()) {
      requireDirectory(file);
    } else {
      NewFile what =
          member.type() == FileType.SYMLINK
              ? new NewFile.Symlink(member.target())
              : new NewFile.Plain(member.type(), member.device());
      InodeId directory = clear(draft, member.path());
      file = draft.file(create(draft, directory, member.path().name(), what, initial(member)));
    }
    if (member.isDirectory()) {
      AttributeChanges.set(draft, ROOT, file.attributes().id(), mergeOf(file, member));
    }
    try {
      Restoration.addXattrs(draft, file.number(), member.xattrs());
    } catch (FsException e) {
      throw new UserError(
          UserError.Code.EXHAUSTED,
          member.path() + " has no room for the imported extended attributes beside its own.");
    }
    if (!extents.isEmpty()) {
      Restoration.replaceFrom(draft, file.number(), 0, extents);
      Restoration.announce(draft, file.number());
    }
  }

  static boolean areLinked(Rows rows, TreePath path, TreePath other) {
    Inode file = find(rows, other);
    return file != null && !file.isDirectory() && file.equals(find(rows, path));
  }

  /** Gives the file at {@code existing} a further name. */
  static void link(Draft draft, TreePath path, TreePath existing) {
    Inode file = find(draft, existing);
    if (areLinked(draft, path, existing)) {
      return;
    }
    if (file == null || file.isDirectory() || file.attributes().links() >= FileSystem.MAX_LINKS) {
      throw new Obstacle(
          "the file that it links to is missing, is a directory, or has too many names");
    }
    Names.link(draft, ROOT, file.attributes().id(), clear(draft, path), path.name());
    // The next import will look for the file under its first name.
    Restoration.keepName(draft, file);
  }

  /** Gives a partial file, which is in the member's directory, the member's mode, ACL and name. */
  static void publish(Draft draft, Inode file, Member member) {
    requireNoDirectory(find(draft, member.path()));
    InodeId directory = directory(draft, member.path().parent());
    Restoration.protectAsNew(draft, draft.file(directory), file, initial(member));
    Names.rename(
        draft, ROOT, directory, member.path().partialName(), directory, member.path().name());
    Restoration.announce(draft, file.number());
  }

  /** Sets the times of the directory at a path, if there is one and it has another. */
  static void setTimes(Draft draft, TreePath path, Instant atime, Instant mtime) {
    Inode file = find(draft, path);
    if (file != null && file.isDirectory() && !file.attributes().mtime().equals(mtime)) {
      AttributeUpdate times =
          AttributeUpdate.NONE.withAtime(new NewTime.At(atime)).withMtime(new NewTime.At(mtime));
      AttributeChanges.set(draft, ROOT, file.attributes().id(), times);
    }
  }

  /** Removes a partial file, if there is one. Emptying it first gives its space back at once. */
  static void discard(Draft draft, TreePath path) {
    Inode file = find(draft, path);
    if (file != null && file.attributes().type() == FileType.REGULAR) {
      if (file.attributes().links() == 1) {
        Restoration.replaceFrom(draft, file.number(), 0, List.of());
      }
      clear(draft, path);
    }
  }

  /** Returns the root and the files along a path, as far as they exist. */
  private static List<Inode> walk(Rows rows, TreePath path) {
    List<Inode> files = new ArrayList<>(List.of(rows.referenced(Inode.ROOT)));
    for (Name name : path.names()) {
      Entry entry = rows.find(files.get(files.size() - 1), name);
      if (entry == null) {
        break;
      }
      files.add(rows.referenced(entry.inode()));
    }
    return files;
  }

  private static boolean records(Inode file, Inode directory, Name name) {
    return file.parent() == directory.number() && file.name().equals(name.bytes());
  }

  private static void requireNoDirectory(@Nullable Inode replaced) {
    if (replaced != null && replaced.isDirectory()) {
      throw new Obstacle("the volume has a directory of that name");
    }
  }

  private static void requireDirectory(Inode file) {
    if (!file.isDirectory()) {
      throw new Obstacle(
          file.attributes().type() == FileType.SYMLINK
              ? "its path leads through a symbolic link, and so could leave the target"
              : "the volume has a file where its path needs a directory");
    }
  }

  /** Frees a name, and returns the directory that it is in. */
  private static InodeId clear(Draft draft, TreePath path) {
    Inode replaced = find(draft, path);
    requireNoDirectory(replaced);
    InodeId directory = directory(draft, path.parent());
    if (replaced != null) {
      Names.remove(draft, ROOT, directory, path.name(), Removal.FILE);
    }
    return directory;
  }

  /** Returns the directory at a path. Those that must be made get the owner of the one above. */
  private static InodeId directory(Draft draft, TreePath path) {
    List<Inode> files = walk(draft, path);
    requireDirectory(files.get(files.size() - 1));
    Attributes last = files.get(files.size() - 1).attributes();
    var initial = AttributeUpdate.NONE.withMode(0755).withUid(last.uid()).withGid(last.gid());
    InodeId id = last.id();
    for (Name name : path.names().subList(files.size() - 1, path.depth())) {
      id = create(draft, id, name, NewFile.DIRECTORY, initial);
    }
    return id;
  }

  private static InodeId create(
      Draft draft, InodeId directory, Name name, NewFile what, AttributeUpdate initial) {
    return Creation.create(draft, ROOT, directory, name, what, initial).file().id();
  }

  private static boolean hasOwnersAndTime(Attributes file, Member member) {
    return file.uid() == member.uid()
        && file.gid() == member.gid()
        && Nanos.of(file.mtime()) == Nanos.of(member.mtime());
  }

  /** The root has nothing to inherit from. */
  private static AttributeUpdate exactly(Inode file, Member member) {
    return initial(
        file.number() == Inode.ROOT && member.acl() == null
            ? member.withMode(member.mode())
            : member);
  }

  /** A directory keeps its ACL unless the member speaks of that. */
  private static AttributeUpdate mergeOf(Inode directory, Member member) {
    Attributes was = directory.attributes();
    AttributeUpdate update = AttributeUpdate.NONE;
    if (was.uid() != member.uid() || was.gid() != member.gid()) {
      update = update.withUid(member.uid()).withGid(member.gid());
    }
    if (was.mode() != member.mode()) {
      update = update.withMode(member.mode());
    }
    if (member.acl() != null
        && (update.mode() != null
            || !Objects.equals(directory.acl(), StoredAcl.of(member.acl())))) {
      update = update.withAcl(member.acl());
    }
    return update;
  }

  private static AttributeUpdate initial(Member member) {
    return new AttributeUpdate(
        member.mode(),
        member.uid(),
        member.gid(),
        member.size(),
        new NewTime.At(member.atime()),
        new NewTime.At(member.mtime()),
        null,
        member.type() == FileType.SYMLINK ? null : member.acl(),
        null,
        null);
  }
}
