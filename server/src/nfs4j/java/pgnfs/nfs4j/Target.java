package pgnfs.nfs4j;

import org.dcache.nfs.status.XDevException;
import pgnfs.export.Grant;
import pgnfs.fs.Caller;
import pgnfs.fs.FileOffset;
import pgnfs.fs.FileSystem;
import pgnfs.fs.InodeId;

/** A file that the export rules let this call use. */
record Target(FileSystem volume, InodeId file, Grant grant) {
  Caller caller() {
    return grant.caller();
  }

  FileOffset at(long offset) {
    return new FileOffset(file, offset);
  }

  /** Returns the file of a second handle, which must be in the same volume. */
  InodeId neighbor(Target other) throws XDevException {
    if (!volume.id().equals(other.volume.id())) {
      throw new XDevException();
    }
    return other.file;
  }
}
