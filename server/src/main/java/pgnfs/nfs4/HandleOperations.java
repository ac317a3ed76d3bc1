package pgnfs.nfs4;

import pgnfs.access.ExportDenied;
import pgnfs.access.Target;
import pgnfs.base.Bytes;
import pgnfs.fs.Found;
import pgnfs.fs.FsError;
import pgnfs.fs.FsException;
import pgnfs.fs.MountProof;
import pgnfs.fs.Name;
import pgnfs.handle.FileHandle;
import pgnfs.handle.Handles;
import pgnfs.nfs4.state.Client;
import pgnfs.nfs4.state.Status;
import pgnfs.state.Refusal;
import pgnfs.xdr.XdrReader;

/** The operations that set, move or tell the current file. */
final class HandleOperations {
  private static final int MAX_HANDLE_BYTES = 128;

  private HandleOperations() {}

  static Action put(XdrReader in) {
    Bytes handle = in.readOpaque(MAX_HANDLE_BYTES);
    return (context, out) -> {
      if (handle.equals(Handles.PSEUDO_ROOT)) {
        context.requireKnownMachine();
        context.setCurrent(Node.PSEUDO_ROOT);
      } else {
        context.put(admit(context, context.resolver().handles().decode(handle)));
      }
    };
  }

  static Action putRoot(XdrReader in) {
    return (context, out) -> context.put(context.root());
  }

  static Action get(XdrReader in) {
    return (context, out) -> {
      FileHandle file = context.current().file();
      out.writeOpaque(
          file == null ? Handles.PSEUDO_ROOT : context.resolver().handles().encode(file));
    };
  }

  static Action save(XdrReader in) {
    return (context, out) -> context.save();
  }

  static Action restore(XdrReader in) {
    return (context, out) -> context.restore();
  }

  static Action lookup(XdrReader in) {
    Bytes name = in.readOpaque();
    return (context, out) -> context.setCurrent(child(context, name).requireRightFlavor());
  }

  static Action lookupParent(XdrReader in) {
    return (context, out) -> context.setCurrent(parent(context).requireRightFlavor());
  }

  static Node child(Context context, Bytes component) {
    Node directory = context.current().requireRightFlavor().requireSearchable();
    Name name = context.name(component);
    // A claim is mounted from the root, also where fsid=0 has made an export of that.
    if (directory.isPseudoRoot()
        || (namesClaim(name) && directory.requireFile().equals(context.root().file()))) {
      return context.volumeRoot(name);
    }
    Target target = context.target(directory);
    return context.neighbor(directory, target.lookup(name).file());
  }

  private static boolean namesClaim(Name name) {
    return name.bytes().get(0) == MountProof.MARK.charAt(0)
        && MountProof.in(name.toString()).isPresent();
  }

  static Node parent(Context context) {
    Node directory = context.current().requireSearchable();
    Refusal.check(
        !directory.isPseudoRoot() && !directory.requireFile().equals(context.root().file()),
        Status.NOENT);
    if (!directory.hasRightFlavor()) { // Nothing is read, and the volume stands for the parent.
      FileHandle file = directory.requireFile();
      return file.inode().equals(context.volume(file.volume()).root())
          ? Node.PSEUDO_ROOT
          : directory;
    }
    Target target = context.target(directory);
    Found found = target.parent();
    return target.inode().equals(target.volume().root())
        ? Node.PSEUDO_ROOT
        : context.neighbor(directory, found.file());
  }

  /** A client that was about to give up its state on a file that it cannot reach has done so. */
  private static Node admit(Context context, FileHandle file) {
    try {
      return context.admit(file);
    } catch (FsException | ExportDenied e) {
      boolean isFinal = !(e instanceof FsException failure) || failure.error() == FsError.STALE;
      if (isFinal && context.turn != null) {
        Client client = context.session().client();
        for (Request.Step step : context.request.steps()) {
          switch (step.code()) {
            case Operation.DELEGRETURN -> context.state.delegations().abandon(client, file);
            case Operation.CLOSE, Operation.LOCKU -> context.state.opens().abandon(client, file);
            default -> {}
          }
        }
      }
      throw e;
    }
  }
}
