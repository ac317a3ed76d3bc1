package pgnfs.nfs3;

import pgnfs.access.Target;
import pgnfs.base.Bytes;
import pgnfs.fs.Changed;
import pgnfs.fs.Found;
import pgnfs.fs.Linked;
import pgnfs.fs.Name;
import pgnfs.fs.Removal;
import pgnfs.fs.Renamed;
import pgnfs.nfs3.Arguments.Place;
import pgnfs.state.Refusal;
import pgnfs.xdr.XdrReader;

/** The procedures that find, add, move and remove the names of files. */
final class NameProcedures {
  private NameProcedures() {}

  static Action lookup(XdrReader in) {
    Place place = Arguments.readPlace(in);
    return (request, out) -> {
      Target directory = request.open(place.directory());
      Found found = find(directory, place.rawName());
      out.writeOpaque(request.handle(directory, found.file()));
      Results.writePostOp(out, directory, found.file());
      Results.writePostOp(out, directory, found.directory());
    };
  }

  static Action remove(XdrReader in, Removal removal) {
    Place place = Arguments.readPlace(in);
    return (request, out) -> {
      Target directory = request.openToChange(place.directory());
      Name name = place.name(Status.ACCES);
      Changed change =
          directory.volume().remove(directory.caller(), directory.inode(), name, removal);
      Results.writeChange(out, directory, change);
    };
  }

  static Action rename(XdrReader in) {
    Place oldPlace = Arguments.readPlace(in);
    Place newPlace = Arguments.readPlace(in);
    return (request, out) -> {
      Target from = request.openToChange(oldPlace.directory());
      Target to = request.openToChange(newPlace.directory());
      Refusal.check(from.isInVolumeOf(to), Status.XDEV);
      Name oldName = oldPlace.name(Status.PERM);
      Name newName = newPlace.name(Status.PERM);
      Renamed renamed =
          from.volume().rename(from.caller(), from.inode(), oldName, to.inode(), newName);
      Results.writeChange(out, from, renamed.from());
      Results.writeChange(out, to, renamed.to());
    };
  }

  static Action link(XdrReader in) {
    Bytes handle = Arguments.readHandle(in);
    Place place = Arguments.readPlace(in);
    return (request, out) -> {
      Target file = request.open(handle);
      Target directory = request.openToChange(place.directory());
      Refusal.check(file.isInVolumeOf(directory), Status.XDEV);
      Name name = place.name(Status.EXIST);
      Linked linked = file.volume().link(file.caller(), file.inode(), directory.inode(), name);
      Results.writePostOp(out, file, linked.file());
      Results.writeChange(out, directory, linked.directory());
    };
  }

  private static Found find(Target directory, Bytes name) {
    boolean isDot = name.equals(Name.DOT);
    if (!isDot && !name.equals(Name.DOT_DOT)) {
      return directory.volume().lookup(directory.caller(), directory.inode(), new Name(name));
    }
    // "." needs the same checks as "..": that this is a directory which the caller may search.
    Found parent = directory.volume().parent(directory.caller(), directory.inode());
    return isDot ? new Found(parent.directory(), parent.directory()) : parent;
  }
}
