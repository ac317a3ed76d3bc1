package pgnfs.nlm;

import pgnfs.base.Bytes;
import pgnfs.export.Gatekeeper;
import pgnfs.export.Grant;
import pgnfs.fs.Access;
import pgnfs.fs.FileSystem;
import pgnfs.fs.FileType;
import pgnfs.fs.Volumes;
import pgnfs.handle.FileHandle;
import pgnfs.handle.Handles;
import pgnfs.rpc.RpcCall;

/** The only way from a handle to a file. It applies the export rules and the file's permissions. */
record Admission(Volumes volumes, Handles handles, Gatekeeper gatekeeper) {
  /** A file that the caller may lock. */
  record Target(FileSystem volume, FileHandle file) {}

  /**
   * Admits whoever owns the file or may read or execute it, for either kind of lock, as Linux's
   * lockd does. The client has checked the mode of the open already.
   */
  Target toLock(RpcCall call, Bytes handle, boolean needsWritableExport) {
    FileHandle file = handles.decode(handle);
    FileSystem volume = volumes.find(file.volume()).orElseThrow(() -> new Refusal(Status.STALE_FH));
    Grant grant = grant(call, volume);
    boolean isReadOnly = grant.readOnly() || !file.inode().view().isLive();
    Refusal.check(!(needsWritableExport && isReadOnly), Status.ROFS);
    Access access = volume.access(grant.caller(), file.inode());
    Refusal.check(access.file().type() == FileType.REGULAR, Status.FAILED);
    Refusal.check(
        access.read() || access.execute() || access.file().uid() == grant.caller().uid(),
        Status.FAILED);
    return new Target(volume, file);
  }

  /** A lock can be given up after its file's mode has changed, or its volume has gone. */
  FileHandle toRelease(RpcCall call, Bytes handle) {
    FileHandle file = handles.decode(handle);
    volumes.find(file.volume()).ifPresent(volume -> grant(call, volume));
    return file;
  }

  /**
   * Tells whether the caller may speak for its machine on some volume. The port counts, or any user
   * there could end the machine's locks by saying that it has restarted.
   */
  boolean knows(RpcCall call) {
    return gatekeeper.admitsPortAnywhere(call.origin(), call.credential());
  }

  private Grant grant(RpcCall call, FileSystem volume) {
    return gatekeeper
        .admitLock(call.origin(), call.credential(), volume.name())
        .orElseThrow(() -> new Refusal(Status.FAILED));
  }
}
