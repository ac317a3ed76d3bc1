package pgnfs.nfs3;

import pgnfs.access.Target;
import pgnfs.base.Bytes;
import pgnfs.fs.Changed;
import pgnfs.fs.Found;
import pgnfs.fs.Linked;
import pgnfs.fs.Name;
import pgnfs.fs.Removal;
import pgnfs.fs.Renamed;
import pgnfs.state.Refusal;
import pgnfs.xdr.XdrReader;

/** The procedures that find, add, move and remove the names of files. */
final class NameProcedures {
  private NameProcedures() {}

  static Action lookup(XdrReader in) {
    Bytes sent = in.readOpaque();
    return (request, directory, out) -> {
      Found found = find(directory, sent);
      out.writeOpaque(request.handle(directory, found.file()));
      Results.writePostOp(out, directory, found.file());
      Results.writePostOp(out, directory, found.directory());
    };
  }

  static Action remove(XdrReader in, Removal removal) {
    Bytes sent = in.readOpaque();
    return (request, directory, out) -> {
      Name name = request.name(sent, Status.ACCES);
      Changed change =
          request.once(directory).remove(directory.caller(), directory.inode(), name, removal);
      Results.writeChange(out, directory, change);
    };
  }

  static Action rename(XdrReader in) {
    Bytes sentOld = in.readOpaque();
    Bytes handle = Arguments.readHandle(in);
    Bytes sentNew = in.readOpaque();
    return (request, from, out) -> {
      Target to = request.open(handle, Request.Use.CHANGE);
      Refusal.check(from.isInExportOf(to), Status.XDEV);
      Name oldName = request.name(sentOld, Status.PERM);
      Name newName = request.name(sentNew, Status.PERM);
      Renamed renamed =
          request.once(from).rename(from.caller(), from.inode(), oldName, to.inode(), newName);
      Results.writeChange(out, from, renamed.from());
      Results.writeChange(out, to, renamed.to());
    };
  }

  static Action link(XdrReader in) {
    Bytes handle = Arguments.readHandle(in);
    Bytes sent = in.readOpaque();
    return (request, file, out) -> {
      Target directory = request.open(handle, Request.Use.CHANGE);
      Refusal.check(file.isInExportOf(directory), Status.XDEV);
      Name name = request.name(sent, Status.EXIST);
      Linked linked = request.once(file).link(file.caller(), file.inode(), directory.inode(), name);
      Results.writePostOp(out, file, linked.file());
      Results.writeChange(out, directory, linked.directory());
    };
  }

  private static Found find(Target directory, Bytes name) {
    boolean isDot = name.equals(Name.DOT);
    if (!isDot && !name.equals(Name.DOT_DOT)) {
      return directory.lookup(new Name(name));
    }
    // "." needs the same checks as "..": that this is a directory which the caller may search.
    Found parent = directory.parent();
    boolean stays = isDot || directory.verdict().scope().isTop();
    return stays ? new Found(parent.directory(), parent.directory()) : parent;
  }
}
