package pgnfs.access;

import pgnfs.export.Verdict;
import pgnfs.fs.Attributes;
import pgnfs.fs.Caller;
import pgnfs.fs.FileOffset;
import pgnfs.fs.FileSystem;
import pgnfs.fs.InodeId;
import pgnfs.handle.FileHandle;

/** A file that a call names, in its volume, with what the export rules make of that call. */
public record Target(FileSystem volume, InodeId inode, Verdict verdict) {
  /** Returns who the call acts as, after squashing. */
  public Caller caller() {
    return verdict.grant().caller();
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
