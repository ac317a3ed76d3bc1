package pgnfs.posix;

import java.time.Instant;
import org.jspecify.annotations.Nullable;
import pgnfs.base.Bytes;
import pgnfs.fs.Caller;
import pgnfs.fs.Changed;
import pgnfs.fs.FileSystem;
import pgnfs.fs.FileType;
import pgnfs.fs.FsError;
import pgnfs.fs.FsException;
import pgnfs.fs.InodeId;
import pgnfs.fs.Linked;
import pgnfs.fs.Name;
import pgnfs.fs.Removal;
import pgnfs.fs.Renamed;
import pgnfs.fs.Rights;
import pgnfs.model.Entry;
import pgnfs.model.Ids;
import pgnfs.model.Inode;
import pgnfs.model.InodeEditor;

/** The rules of link, unlink, rmdir and rename. Each makes all its checks before its first step. */
public final class Names {
  private Names() {}

  public static Linked link(
      Draft draft, Caller caller, InodeId fileId, InodeId directoryId, Name name) {
    Inode file = draft.file(fileId);
    Inode directory = draft.searchable(caller, directoryId);
    if (draft.find(directory, name) != null) {
      throw new FsException(FsError.EXISTS);
    }
    Permissions.requireAddable(caller, directory, false);
    if (file.isDirectory()) {
      throw new FsException(FsError.IS_DIRECTORY);
    }
    if (file.attributes().links() == 0) {
      throw new FsException(FsError.NOT_FOUND);
    }
    if (file.attributes().links() >= FileSystem.MAX_LINKS) {
      throw new FsException(FsError.TOO_MANY_LINKS);
    }
    draft.requireUndelegated(caller, file);
    Instant now = draft.now();
    Inode linked =
        draft.put(
            file.edit().addLinks(1).place(directory.number(), name.bytes()).changed(now).done());
    attach(draft, directory.number(), name, draft.ids().next(Ids.Kind.COOKIE), linked, now);
    draft.feed().created(linked, new Entry.Key(directory.number(), name));
    return new Linked(linked.attributes(), changed(draft, directory));
  }

  public static Changed remove(
      Draft draft, Caller caller, InodeId directoryId, Name name, Removal removal) {
    Inode directory = draft.searchable(caller, directoryId);
    Entry entry = draft.existing(directory, name);
    Inode file = draft.referenced(entry.inode());
    Permissions.requireRemovable(caller, directory, file);
    requireType(file, removal);
    requireEmpty(file);
    draft.requireUndelegated(caller, file);
    unlink(draft, entry, file, draft.now());
    draft.feed().removed(file, entry.key());
    return changed(draft, directory);
  }

  public static Renamed rename(
      Draft draft, Caller caller, InodeId fromId, Name fromName, InodeId toId, Name toName) {
    Inode from = draft.searchable(caller, fromId);
    Inode to = draft.searchable(caller, toId);
    Entry source = draft.existing(from, fromName);
    Entry target = draft.find(to, toName);
    Inode file = draft.referenced(source.inode());
    Inode replaced = target == null ? null : draft.referenced(target.inode());
    if (replaced == null || replaced.number() != file.number()) {
      checkRename(draft, caller, from, file, to, replaced);
      if (replaced != null) {
        draft.requireUndelegated(caller, replaced);
      }
      draft.requireUndelegated(caller, file);
      Instant now = draft.now();
      // A listing in progress must meet a name that always existed, and meet a file that is renamed
      // in place only once. Otherwise a loop that renames what it lists would never end.
      long cookie;
      if (target != null && replaced != null) {
        cookie = target.cookie();
        unlink(draft, target, replaced, now);
      } else {
        cookie = from.number() == to.number() ? source.cookie() : draft.ids().next(Ids.Kind.COOKIE);
      }
      detach(draft, source, file, now);
      attach(draft, to.number(), toName, cookie, file, now);
      draft.put(file.edit().changed(now).place(to.number(), toName.bytes()).done());
      draft.feed().renamed(file, source.key(), new Entry.Key(to.number(), toName));
    }
    return new Renamed(changed(draft, from), changed(draft, to));
  }

  /** Deletes a file if it exists, has no name, and is not held. */
  public static void deleteOrphan(Draft draft, long number) {
    Inode file = draft.visibleInode(number);
    if (file != null && file.attributes().links() == 0 && !draft.isHeld(number)) {
      draft.delete(number);
    }
  }

  /** Adds a name, and counts it in its directory. */
  static void attach(Draft draft, long directory, Name name, long cookie, Inode file, Instant now) {
    draft.addEntry(new Entry(directory, name, cookie, file.number()));
    count(draft, directory, file, 1, now);
  }

  /** Pairs a directory as it was with what the draft holds now. */
  static Changed changed(Draft draft, Inode before) {
    return new Changed(before.attributes(), draft.referenced(before.number()).attributes());
  }

  private static void checkRename(
      Rows rows, Caller caller, Inode from, Inode file, Inode to, @Nullable Inode replaced) {
    boolean crosses = from.number() != to.number();
    if (crosses && contains(rows, file, to)) {
      throw new FsException(FsError.INVALID);
    }
    if (crosses && replaced != null && contains(rows, replaced, from)) {
      throw new FsException(FsError.NOT_EMPTY);
    }
    Permissions.requireRemovable(caller, from, file);
    Permissions.requireAddable(caller, to, file.isDirectory());
    if (replaced != null) {
      Permissions.requireRemovable(caller, to, replaced);
      requireType(replaced, file.isDirectory() ? Removal.DIRECTORY : Removal.FILE);
    }
    if (crosses && file.isDirectory()) {
      Permissions.require(caller, file, Rights.WRITE); // Its ".." changes.
    }
    if (replaced != null) {
      requireEmpty(replaced);
    }
  }

  /** Tells whether {@code directory} is {@code top} or lies below it. */
  private static boolean contains(Rows rows, Inode top, Inode directory) {
    return top.isDirectory()
        && rows.ancestry(directory).stream().anyMatch(each -> each.number() == top.number());
  }

  private static void requireType(Inode file, Removal removal) {
    if (removal == Removal.FILE && file.isDirectory()) {
      throw new FsException(FsError.IS_DIRECTORY);
    }
    if (removal == Removal.DIRECTORY && !file.isDirectory()) {
      throw new FsException(FsError.NOT_DIRECTORY);
    }
  }

  private static void requireEmpty(Inode file) {
    if (file.entries() > 0) {
      throw new FsException(FsError.NOT_EMPTY);
    }
  }

  /** Removes a name, and the file with its last one unless it is held. */
  private static void unlink(Draft draft, Entry entry, Inode file, Instant now) {
    detach(draft, entry, file, now);
    boolean isLast = file.isDirectory() || file.attributes().links() == 1;
    if (isLast && !(file.attributes().type() == FileType.REGULAR && draft.isHeld(file.number()))) {
      draft.delete(file.number());
    } else {
      InodeEditor next = file.edit().addLinks(-1).changed(now);
      boolean wasNewest =
          file.parent() == entry.directory() && file.name().equals(entry.name().bytes());
      draft.put((wasNewest || isLast ? next.place(entry.directory(), Bytes.EMPTY) : next).done());
    }
  }

  private static void detach(Draft draft, Entry entry, Inode file, Instant now) {
    draft.removeEntry(entry);
    count(draft, entry.directory(), file, -1, now);
  }

  private static void count(Draft draft, long directory, Inode file, int delta, Instant now) {
    InodeEditor next = draft.referenced(directory).edit().addEntries(delta).modified(now);
    draft.put(next.addLinks(file.isDirectory() ? delta : 0).done());
  }
}
