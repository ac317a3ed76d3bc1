package pgnfs.nfs3;

import java.util.ArrayList;
import java.util.List;
import pgnfs.access.Resolver;
import pgnfs.access.Resolver.Purpose;
import pgnfs.access.Target;
import pgnfs.base.Bytes;
import pgnfs.base.Wait;
import pgnfs.fs.Attributes;
import pgnfs.fs.FileSystem;
import pgnfs.fs.Found;
import pgnfs.fs.FsError;
import pgnfs.fs.FsException;
import pgnfs.fs.Name;
import pgnfs.handle.FileHandle;
import pgnfs.lock.Share;
import pgnfs.rpc.RpcCall;
import pgnfs.state.FileStates;
import pgnfs.state.Refusal;
import pgnfs.xdr.XdrWriter;

/** One run of a procedure, with the files that it has resolved so far. */
final class Request {
  /** What a procedure does with a file. */
  enum Use {
    READ,
    CHANGE,
    /** It asks what a client asks about a volume's root as it mounts. */
    PROBE
  }

  private final RpcCall call;
  private final Bytes arguments;
  private final Resolver resolver;
  private final FileStates states;
  private final boolean mayBlock;
  private final List<Target> opened = new ArrayList<>(2);

  Request(RpcCall call, Bytes arguments, Resolver resolver, FileStates states, boolean mayBlock) {
    this.call = call;
    this.arguments = arguments;
    this.resolver = resolver.blocking(mayBlock);
    this.states = states;
    this.mayBlock = mayBlock;
  }

  Target open(Bytes handle, Use use) {
    FileHandle file = resolver.handles().decode(handle);
    call.noteFile(file);
    Target target = resolver.resolve(call, file, use == Use.PROBE ? Purpose.PROBE : Purpose.USE);
    opened.add(target);
    // Storage refuses a change to a snapshot, so that a rename across volumes gets XDEV first.
    Refusal.check(use != Use.CHANGE || !target.verdict().grant().readOnly(), Status.ROFS);
    return target;
  }

  /**
   * Checks a name. That is done when the call runs, so that a bad one is an NFS error and no RPC
   * error. For "." and "..", each procedure has the error that Linux's server has.
   */
  Name name(Bytes sent, Status ifDots) {
    Refusal.check(!sent.equals(Name.DOT) && !sent.equals(Name.DOT_DOT), ifDots);
    call.noteName(sent);
    return new Name(sent);
  }

  /** Returns a file's volume for a change to names, which a retransmission must not make again. */
  FileSystem once(Target file) {
    return file.volume()
        .forRequest(call.requestId(out -> out.writeInt(call.xid()).writeFixed(arguments)));
  }

  /** Refuses to truncate the file of that name, if there is one and a deny mode forbids it. */
  void requireMayTruncate(Target directory, Name name) {
    if (!states.mayDenyAnything()) {
      return;
    }
    try {
      Found found = directory.lookup(name);
      requireUndenied(
          new Target(directory.volume(), found.file().id(), directory.verdict()), Share.WRITE);
    } catch (FsException e) {
      if (e.error() != FsError.NOT_FOUND) {
        throw e;
      }
    }
  }

  /**
   * Refuses a read or a write that somebody's deny mode forbids. NFSv3 has no open that could have
   * been refused, and an error now would lose what a program has already written. So the client is
   * told to try again later.
   */
  void requireUndenied(Target file, int access) {
    if (states.mayDenyAnything()
        && !states.allowsWithoutOpen(file.handle(), access, call.client(), mayBlock)) {
      throw new FsException(
          states.grace().holdsBackOpens() ? Wait.Kind.GRACE : Wait.Kind.DENY_MODE);
    }
  }

  /** Returns the handle of a file in the same volume as {@code neighbor}. */
  Bytes handle(Target neighbor, Attributes file) {
    return resolver.encode(neighbor.volume(), file.id());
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
