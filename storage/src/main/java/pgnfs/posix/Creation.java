package pgnfs.posix;

import java.time.Instant;
import java.util.Objects;
import java.util.concurrent.ThreadLocalRandom;
import pgnfs.base.Bytes;
import pgnfs.fs.AttributeUpdate;
import pgnfs.fs.Attributes;
import pgnfs.fs.Caller;
import pgnfs.fs.Changed;
import pgnfs.fs.Created;
import pgnfs.fs.Device;
import pgnfs.fs.FileSystem;
import pgnfs.fs.FileType;
import pgnfs.fs.FsError;
import pgnfs.fs.FsException;
import pgnfs.fs.InodeId;
import pgnfs.fs.Name;
import pgnfs.fs.NewFile;
import pgnfs.model.Entry;
import pgnfs.model.Ids;
import pgnfs.model.Inode;
import pgnfs.model.InodeEditor;
import pgnfs.model.Mode;

/** The rules for making a file. */
public final class Creation {
  private Creation() {}

  public static Created create(
      Draft draft,
      Caller caller,
      InodeId directoryId,
      Name name,
      NewFile what,
      AttributeUpdate initial) {
    if (what instanceof NewFile.Symlink link) {
      checkTarget(link.target());
    }
    Inode directory = draft.searchable(caller, directoryId);
    Entry taken = draft.find(directory, name);
    if (taken != null) {
      Attributes file = reuse(draft, caller, draft.referenced(taken.inode()), what, initial);
      return new Created(file, new Changed(directory.attributes(), directory.attributes()), false);
    }
    Permissions.requireAddable(caller, directory, what.type() == FileType.DIRECTORY);
    draft.quota().requireFile();

    Instant now = draft.now();
    var id = new InodeId(draft.ids().next(Ids.Kind.INODE), ThreadLocalRandom.current().nextLong());
    Inode owned =
        blank(caller, id, what, now)
            .uid(caller.uid())
            .gid(group(caller, directory))
            .place(directory.number(), name.bytes())
            .done();
    Inode file = initialize(caller, directory, owned, what, initial);
    draft.add(file);
    Names.attach(draft, directory.number(), name, draft.ids().next(Ids.Kind.COOKIE), file, now);
    draft.feed().created(file, new Entry.Key(directory.number(), name));
    return new Created(file.attributes(), Names.changed(draft, directory), true);
  }

  private static void checkTarget(Bytes target) {
    if (target.length() > FileSystem.MAX_TARGET) {
      throw new FsException(FsError.NAME_TOO_LONG);
    }
    if (target.isEmpty() || target.contains((byte) 0)) {
      throw new FsException(FsError.INVALID);
    }
  }

  private static Attributes reuse(
      Draft draft, Caller caller, Inode file, NewFile what, AttributeUpdate initial) {
    if (what instanceof NewFile.Exclusive exclusive
        && Objects.equals(file.verifier(), exclusive.verifier())
        && Permissions.controls(caller, file)) {
      return file.attributes();
    }
    if (!(what instanceof NewFile.RegularOrExisting)
        || file.attributes().type() != FileType.REGULAR) {
      throw new FsException(FsError.EXISTS);
    }
    boolean truncates = Objects.equals(initial.size(), 0L);
    AttributeUpdate update = truncates ? AttributeUpdate.NONE.withSize(0) : AttributeUpdate.NONE;
    return AttributeChanges.set(draft, caller, file.attributes().id(), update).after();
  }

  private static InodeEditor blank(Caller caller, InodeId id, NewFile what, Instant now) {
    if (what instanceof NewFile.Symlink link) {
      return Inode.blank(id, FileType.SYMLINK, Device.NONE, link.target().compact(), now).edit();
    }
    if (!(what instanceof NewFile.Plain plain)) {
      return Inode.blank(id, FileType.REGULAR, Device.NONE, Bytes.EMPTY, now).edit();
    }
    FileType type = plain.type();
    boolean device = type == FileType.BLOCK_DEVICE || type == FileType.CHARACTER_DEVICE;
    if (device && !caller.isRoot()) {
      throw new FsException(FsError.NOT_PERMITTED);
    }
    return Inode.blank(id, type, device ? plain.device() : Device.NONE, Bytes.EMPTY, now).edit();
  }

  private static Inode initialize(
      Caller caller, Inode directory, Inode file, NewFile what, AttributeUpdate initial) {
    AttributeChanges.checkOwners(caller, file, initial);
    InodeEditor next = file.edit();
    if (file.attributes().type() == FileType.SYMLINK) {
      AttributeChanges.protectSymlink(next, initial);
    } else {
      Protection given = Protection.initial(directory, file.attributes().type(), initial);
      next.mode(settleSetgid(caller, directory, file, initial, given.mode())).acl(given.acl());
    }
    AttributeChanges.setOwnersAndTimes(next, initial, file.attributes().ctime());

    if (initial.size() != null && file.attributes().type() == FileType.REGULAR) {
      AttributeChanges.checkSize(caller, file, initial.size());
      next.size(initial.size());
    }
    if (what instanceof NewFile.Exclusive exclusive) {
      next.verifier(exclusive.verifier());
    }
    return next.done();
  }

  private static int settleSetgid(
      Caller caller, Inode directory, Inode file, AttributeUpdate initial, int mode) {
    if (file.isDirectory()) {
      return handsDownGroup(directory) ? mode | Mode.SETGID : mode;
    }
    // Otherwise anybody could make a program that runs with a setgid directory's group.
    int gid = Objects.requireNonNullElse(initial.gid(), file.attributes().gid());
    boolean escalates = Mode.has(mode, Mode.GROUP_EXECUTE) && !Permissions.mayUseGroup(caller, gid);
    return escalates ? mode & ~Mode.SETGID : mode;
  }

  private static int group(Caller caller, Inode directory) {
    return handsDownGroup(directory) ? directory.attributes().gid() : caller.gid();
  }

  private static boolean handsDownGroup(Inode directory) {
    return Mode.has(directory.attributes().mode(), Mode.SETGID);
  }
}
