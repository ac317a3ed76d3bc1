package pgnfs.nfs3;

import java.util.Objects;
import pgnfs.access.Target;
import pgnfs.fs.AttributeUpdate;
import pgnfs.fs.Created;
import pgnfs.fs.Device;
import pgnfs.fs.FileType;
import pgnfs.fs.Name;
import pgnfs.fs.NewFile;
import pgnfs.nfs3.Arguments.Place;
import pgnfs.state.Refusal;
import pgnfs.xdr.FileTypes;
import pgnfs.xdr.XdrException;
import pgnfs.xdr.XdrReader;

/** The procedures that make a file. */
final class CreationProcedures {
  private static final int UNCHECKED = 0;
  private static final int GUARDED = 1;
  private static final int EXCLUSIVE = 2;

  /** An exclusive CREATE carries no mode. Until the client sets one, the file stays private. */
  private static final AttributeUpdate PRIVATE = AttributeUpdate.NONE.withMode(0600);

  private CreationProcedures() {}

  static Action create(XdrReader in) {
    Place place = Arguments.readPlace(in);
    return switch (in.readAtMost(EXCLUSIVE)) {
      case UNCHECKED -> make(place, Arguments.readUpdate(in), NewFile.REGULAR_OR_EXISTING);
      case GUARDED -> make(place, Arguments.readUpdate(in), NewFile.REGULAR);
      default -> make(place, PRIVATE, new NewFile.Exclusive(in.readLong()));
    };
  }

  static Action mkdir(XdrReader in) {
    return make(Arguments.readPlace(in), Arguments.readUpdate(in), NewFile.DIRECTORY);
  }

  static Action symlink(XdrReader in) {
    return make(
        Arguments.readPlace(in),
        Arguments.readUpdate(in),
        new NewFile.Symlink(in.readOpaque().compact()));
  }

  static Action mknod(XdrReader in) {
    Place place = Arguments.readPlace(in);
    FileType type = FileTypes.withNumber(in.readInt());
    if (type == null) {
      throw new XdrException("no file type has that number");
    }
    return switch (type) {
      case BLOCK_DEVICE, CHARACTER_DEVICE ->
          make(
              place,
              Arguments.readUpdate(in),
              new NewFile.Plain(type, new Device(in.readInt(), in.readInt())));
      case SOCKET, FIFO ->
          make(place, Arguments.readUpdate(in), new NewFile.Plain(type, Device.NONE));
      case REGULAR, DIRECTORY, SYMLINK ->
          (request, out) -> {
            request.openToChange(place.directory());
            throw new Refusal(Status.BADTYPE);
          };
    };
  }

  private static Action make(Place place, AttributeUpdate initial, NewFile file) {
    return (request, out) -> {
      Target directory = request.openToChange(place.directory());
      Name name = place.name(Status.EXIST);
      if (file instanceof NewFile.RegularOrExisting && Objects.equals(initial.size(), 0L)) {
        request.requireMayTruncate(directory, name);
      }
      Created created =
          directory.volume().create(directory.caller(), directory.inode(), name, file, initial);
      out.writeBoolean(true).writeOpaque(request.handle(directory, created.file()));
      Results.writePostOp(out, directory, created.file());
      Results.writeChange(out, directory, created.directory());
    };
  }
}
