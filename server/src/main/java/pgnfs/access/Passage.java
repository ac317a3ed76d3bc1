package pgnfs.access;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import pgnfs.fs.Access;
import pgnfs.fs.Caller;
import pgnfs.fs.FileSystem;
import pgnfs.fs.FileType;
import pgnfs.fs.Found;
import pgnfs.fs.FsError;
import pgnfs.fs.FsException;
import pgnfs.fs.InodeId;
import pgnfs.fs.Name;
import pgnfs.fs.Page;
import pgnfs.fs.Rights;

/**
 * A directory above a client's exports, as that client sees it: whatever its mode, it has the
 * directories that lead to them, and nothing else.
 */
record Passage(FileSystem volume, InodeId directory, List<Name> onward) {
  Found lookup(Name name) {
    return find(name).orElseThrow(() -> new FsException(FsError.NOT_FOUND));
  }

  Found parent() {
    return volume.parent(Caller.ROOT, directory);
  }

  Access access() {
    return new Access(volume.attributes(directory), Rights.READ | Rights.EXECUTE);
  }

  Page list(long afterCookie) {
    List<Page.Item> items = new ArrayList<>();
    for (int i = 0; i < onward.size(); i++) {
      long cookie = Page.FIRST_COOKIE + i;
      Name name = onward.get(i);
      if (Long.compareUnsigned(cookie, afterCookie) > 0) {
        find(name).ifPresent(found -> items.add(new Page.Item(cookie, name, found.file())));
      }
    }
    Found above = parent();
    return new Page(above.directory(), above.file().id().fileId(), true, items, true);
  }

  private Optional<Found> find(Name name) {
    try {
      return Optional.of(name)
          .filter(onward::contains)
          .map(known -> volume.lookup(Caller.ROOT, directory, known))
          .filter(found -> found.file().type() == FileType.DIRECTORY);
    } catch (FsException e) {
      if (e.error() != FsError.NOT_FOUND) {
        throw e;
      }
      return Optional.empty();
    }
  }
}
