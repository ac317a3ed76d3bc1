package pgnfs.access;

import org.jspecify.annotations.Nullable;
import pgnfs.base.Bytes;
import pgnfs.export.Verdict;
import pgnfs.fs.Attributes;
import pgnfs.fs.Caller;
import pgnfs.fs.FileOffset;
import pgnfs.fs.FileSystem;
import pgnfs.fs.InodeId;
import pgnfs.handle.FileHandle;

/**
 * A file that a call names, in its volume, with what the export rules make of that call.
 *
 * @param client the name of the machine that calls, if it can have delegations
 */
public record Target(FileSystem volume, InodeId inode, Verdict verdict, @Nullable Bytes client) {
  public Target(FileSystem volume, InodeId inode, Verdict verdict) {
    this(volume, inode, verdict, null);
  }

  /** Returns who the call acts as, after squashing. */
  public Caller caller() {
    Caller user = verdict.grant().caller();
    return client == null ? user : user.on(client);
  }

  public FileHandle handle() {
    return new FileHandle(volume.id(), inode);
  }

  public Attributes attributes() {
    return volume.attributes(inode);
  }

  public FileOffset at(long offset) {
    return new FileOffset(inode, offset);
  }

  public boolean isReadOnly() {
    return verdict.grant().isReadOnly(inode);
  }

  public boolean isInVolumeOf(Target other) {
    return volume.id().equals(other.volume.id());
  }
}
