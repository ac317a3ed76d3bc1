package pgnfs.nfs3;

import java.util.ArrayList;
import java.util.List;
import pgnfs.base.Bytes;
import pgnfs.export.Gatekeeper;
import pgnfs.export.Lack;
import pgnfs.export.Verdict;
import pgnfs.fs.Attributes;
import pgnfs.fs.FileSystem;
import pgnfs.fs.Found;
import pgnfs.fs.FsError;
import pgnfs.fs.FsException;
import pgnfs.fs.InodeId;
import pgnfs.fs.Name;
import pgnfs.fs.Volumes;
import pgnfs.handle.FileHandle;
import pgnfs.handle.Handles;
import pgnfs.rpc.RpcCall;
import pgnfs.rpc.RpcError;
import pgnfs.state.Share;
import pgnfs.xdr.XdrWriter;

/** One run of a procedure. It is the only way from a handle to a file, and applies the rules. */
final class Request {
  private final RpcCall call;
  private final Volumes volumes;
  private final Handles handles;
  private final Gatekeeper gatekeeper;
  private final DenyModes denyModes;
  private final boolean mayBlock;
  private final List<Target> opened = new ArrayList<>(2);

  Request(
      RpcCall call,
      Volumes volumes,
      Handles handles,
      Gatekeeper gatekeeper,
      DenyModes denyModes,
      boolean mayBlock) {
    this.call = call;
    this.volumes = volumes;
    this.handles = handles;
    this.gatekeeper = gatekeeper;
    this.denyModes = denyModes;
    this.mayBlock = mayBlock;
  }

  Target open(Bytes handle) {
    return open(handle, false);
  }

  /**
   * Like {@link #open}, but gives a volume's root under any flavor. An automounter has no ticket,
   * and asks about the root as it mounts (RFC 2623 2.3.2).
   */
  Target openToMount(Bytes handle) {
    return open(handle, true);
  }

  private Target open(Bytes handle, boolean mounts) {
    FileHandle file = handles.decode(handle);
    FileSystem volume = volumes.find(file.volume()).orElseThrow(() -> new Refusal(Status.STALE));
    Verdict verdict =
        gatekeeper
            .judge(call.origin(), call.credential(), volume.name())
            .orElseThrow(() -> new Refusal(Status.ACCES));
    boolean isExcused =
        mounts && verdict.lack() == Lack.FLAVOR && file.inode().equals(volume.root());
    if (!isExcused && !gatekeeper.admits(verdict, call.origin(), volume.name())) {
      throw verdict.lack() == Lack.PORT ? new Refusal(Status.ACCES) : RpcError.tooWeak();
    }
    var target = new Target(volume, file.inode(), verdict.grant());
    opened.add(target);
    return target;
  }

  Target openToChange(Bytes handle) {
    Target target = open(handle);
    if (target.grant().readOnly()) {
      throw new Refusal(Status.ROFS);
    }
    return target;
  }

  /** Refuses a read or a write that somebody's deny mode forbids. */
  void requireUndenied(Target file, int access) {
    requireUndenied(file.volume(), file.inode(), access);
  }

  /** Refuses to truncate the file of that name, if there is one and a deny mode forbids it. */
  void requireMayTruncate(Target directory, Name name) {
    if (!denyModes.mayApply()) {
      return;
    }
    try {
      Found found = directory.volume().lookup(directory.caller(), directory.inode(), name);
      requireUndenied(directory.volume(), found.file().id(), Share.WRITE);
    } catch (FsException e) {
      if (e.error() != FsError.NOT_FOUND) {
        throw e;
      }
    }
  }

  private void requireUndenied(FileSystem volume, InodeId file, int access) {
    if (denyModes.mayApply()) {
      denyModes.check(new FileHandle(volume.id(), file), access, call.client(), mayBlock);
    }
  }

  /** Returns the handle of a file in the same volume as {@code neighbor}. */
  Bytes handle(Target neighbor, Attributes file) {
    return handles.encode(new FileHandle(neighbor.volume().id(), file.id()));
  }

  /**
   * Writes the post_op_attr of the file that was opened at the given turn, for a failure's reply.
   * It saves the client a GETATTR, above all after a LOOKUP that found nothing.
   */
  void writeAttributesIfKnown(XdrWriter out, int turn) {
    if (turn >= opened.size()) {
      out.writeBoolean(false);
      return;
    }
    Target target = opened.get(turn);
    try {
      Results.writePostOp(out, target, target.attributes());
    } catch (FsException e) {
      out.writeBoolean(false);
    }
  }
}
