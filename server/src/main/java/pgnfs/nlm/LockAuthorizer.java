package pgnfs.nlm;

import pgnfs.access.Resolver;
import pgnfs.access.Resolver.Purpose;
import pgnfs.access.Target;
import pgnfs.base.Bytes;
import pgnfs.fs.Access;
import pgnfs.fs.FileType;
import pgnfs.fs.FsError;
import pgnfs.fs.FsException;
import pgnfs.handle.FileHandle;
import pgnfs.rpc.RpcCall;
import pgnfs.state.Refusal;

/** Decides who may take and release locks: the export rules, and then the file's permissions. */
record LockAuthorizer(Resolver resolver) {
  /**
   * Admits whoever owns the file or may read or execute it, for either kind of lock, as Linux's
   * lockd does. The client has checked the mode of the open already.
   */
  Target toLock(RpcCall call, Bytes handle, boolean needsWritableExport) {
    Target file = resolver.resolve(call, named(call, handle), Purpose.LOCK);
    Refusal.check(!(needsWritableExport && file.isReadOnly()), Status.ROFS);
    Access access = file.access();
    Refusal.check(access.file().type() == FileType.REGULAR, Status.FAILED);
    Refusal.check(
        access.read() || access.execute() || access.file().uid() == file.caller().uid(),
        Status.FAILED);
    return file;
  }

  /**
   * A lock can be given up after its file's mode has changed, or the file has gone or left its
   * export.
   */
  FileHandle toRelease(RpcCall call, Bytes handle) {
    FileHandle file = named(call, handle);
    try {
      resolver.resolve(call, file, Purpose.LOCK);
    } catch (FsException e) {
      if (e.error() != FsError.STALE) {
        throw e;
      }
    }
    return file;
  }

  /**
   * Tells whether the caller may speak for its machine on some volume. The port counts, or any user
   * there could end the machine's locks by saying that it has restarted.
   */
  boolean knows(RpcCall call) {
    return resolver.gatekeeper().admitsPortAnywhere(call.origin(), call.credential());
  }

  private FileHandle named(RpcCall call, Bytes handle) {
    FileHandle file = resolver.handles().decode(handle);
    call.noteFile(file);
    return file;
  }
}
