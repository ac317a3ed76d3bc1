package pgnfs.nfs4;

import pgnfs.fs.Attributes;
import pgnfs.fs.Caller;
import pgnfs.fs.FileOffset;
import pgnfs.fs.FileSystem;
import pgnfs.fs.InodeId;
import pgnfs.handle.FileHandle;

/** A file in its volume, and who acts on it. */
record Target(FileSystem volume, FileHandle handle, Caller caller) {
  InodeId inode() {
    return handle.inode();
  }

  Attributes attributes() {
    return volume.attributes(inode());
  }

  FileOffset at(long offset) {
    return new FileOffset(inode(), offset);
  }
}
