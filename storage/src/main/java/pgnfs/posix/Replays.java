package pgnfs.posix;

import pgnfs.base.Bytes;
import pgnfs.fs.Attributes;
import pgnfs.fs.Changed;
import pgnfs.fs.Created;
import pgnfs.fs.Device;
import pgnfs.fs.InodeId;
import pgnfs.fs.Linked;
import pgnfs.fs.NewFile;
import pgnfs.fs.Renamed;
import pgnfs.model.Inode;

/**
 * The results for a request that was carried out before. They show the files as they are now,
 * because a reply must never show older state than an earlier reply did.
 */
public final class Replays {
  private Replays() {}

  /**
   * If the file has gone since, the client still learns its handle, and then that this is stale.
   */
  public static Created create(Draft draft, InodeId directory, InodeId made, NewFile what) {
    Inode file = draft.visibleInode(made.number());
    if (file == null) {
      file = Inode.blank(made, what.type(), Device.NONE, Bytes.EMPTY, draft.now());
    }
    return new Created(file.attributes(), unchanged(draft, directory), true);
  }

  public static Linked link(Draft draft, InodeId file, InodeId directory) {
    return new Linked(draft.file(file).attributes(), unchanged(draft, directory));
  }

  public static Renamed rename(Draft draft, InodeId from, InodeId to) {
    return new Renamed(unchanged(draft, from), unchanged(draft, to));
  }

  public static Changed unchanged(Draft draft, InodeId directory) {
    Attributes now = draft.file(directory).attributes();
    return new Changed(now, now);
  }
}
