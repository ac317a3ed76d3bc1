package pgnfs.nfs3;

import pgnfs.export.Grant;
import pgnfs.fs.Attributes;
import pgnfs.fs.Caller;
import pgnfs.fs.FileSystem;
import pgnfs.fs.InodeId;

/** A file that a call names, and what the export rules grant on its volume. */
record Target(FileSystem volume, InodeId inode, Grant grant) {
  Caller caller() {
    return grant.caller();
  }

  Attributes attributes() {
    return volume.attributes(inode);
  }

  void requireSameVolume(Target other) {
    if (!volume.id().equals(other.volume.id())) {
      throw new Refusal(Status.XDEV);
    }
  }
}
