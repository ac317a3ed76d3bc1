package pgnfs.mount;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import pgnfs.access.Resolver;
import pgnfs.access.Resolver.Purpose;
import pgnfs.access.Target;
import pgnfs.access.identity.Sender;
import pgnfs.base.Bytes;
import pgnfs.fs.Attributes;
import pgnfs.fs.Caller;
import pgnfs.fs.FileType;
import pgnfs.fs.FsError;
import pgnfs.fs.FsException;
import pgnfs.fs.Name;
import pgnfs.handle.FileHandle;

/**
 * Finds the directory that a client asks to mount. As Linux's mountd does, it passes private
 * directories and follows symbolic links. Every directory on the way must be one that the rules let
 * the client reach, and outside its exports every failure is the same.
 */
record MountPath(Resolver resolver, Sender sender) {
  /** As many as Linux follows in one path. */
  private static final int MAX_LINKS = 40;

  Target resolve(Bytes path) {
    Deque<Bytes> names = new ArrayDeque<>(split(path));
    Target at = volume(names);
    int links = 0;
    while (!names.isEmpty()) {
      Attributes next = step(at, names.remove());
      if (next.type() == FileType.DIRECTORY) {
        at = enter(new FileHandle(at.volume().id(), next.id()));
      } else if (next.type() != FileType.SYMLINK) {
        throw failure(at, FsError.NOT_DIRECTORY);
      } else if (++links > MAX_LINKS) {
        throw failure(at, FsError.INVALID);
      } else {
        Bytes target = at.volume().readLink(next.id());
        new ArrayDeque<>(split(target)).descendingIterator().forEachRemaining(names::push);
        at = target.get(0) == '/' ? volume(names) : at;
      }
    }
    if (at.isPassage()) {
      throw new FsException(FsError.ACCESS_DENIED);
    }
    return at;
  }

  private Target volume(Deque<Bytes> names) {
    return resolver.root(sender, names.isEmpty() ? "" : names.remove().toString(), Purpose.MOUNT);
  }

  private Target enter(FileHandle directory) {
    try {
      return resolver.resolve(sender, directory, Purpose.MOUNT);
    } catch (FsException e) {
      throw e.error() == FsError.STALE ? new FsException(FsError.ACCESS_DENIED) : e;
    }
  }

  private Attributes step(Target at, Bytes name) {
    // A rule with Kerberos answers any port, but only a machine's root may search everywhere.
    boolean isTrusted =
        at.isPassage() || at.verdict().denial() == null || sender.origin().isPrivileged();
    Caller walker = isTrusted ? Caller.ROOT : at.caller();
    try {
      return name.equals(Name.DOT_DOT)
          ? at.volume().parent(walker, at.inode()).file()
          : at.volume().lookup(walker, at.inode(), new Name(name)).file();
    } catch (FsException e) {
      throw failure(at, e.error());
    }
  }

  private static FsException failure(Target at, FsError error) {
    return new FsException(at.isPassage() ? FsError.ACCESS_DENIED : error);
  }

  private static List<Bytes> split(Bytes path) {
    var names = new ArrayList<Bytes>();
    int start = 0;
    for (int end = 0; end <= path.length(); end++) {
      if (end == path.length() || path.get(end) == '/') {
        names.add(path.slice(start, end - start));
        start = end + 1;
      }
    }
    names.removeIf(name -> name.isEmpty() || name.equals(Name.DOT));
    return names;
  }
}
