package pgnfs.nfs3;

import java.util.Objects;
import pgnfs.base.Bytes;
import pgnfs.fs.AttributeUpdate;
import pgnfs.fs.Created;
import pgnfs.fs.Device;
import pgnfs.fs.FileType;
import pgnfs.fs.Name;
import pgnfs.fs.NewFile;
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
    Bytes sent = in.readOpaque();
    return switch (in.readAtMost(EXCLUSIVE)) {
      case UNCHECKED -> make(sent, Arguments.readUpdate(in), NewFile.REGULAR_OR_EXISTING);
      case GUARDED -> make(sent, Arguments.readUpdate(in), NewFile.REGULAR);
      default -> make(sent, PRIVATE, new NewFile.Exclusive(in.readLong()));
    };
  }

  static Action mkdir(XdrReader in) {
    return make(in.readOpaque(), Arguments.readUpdate(in), NewFile.DIRECTORY);
  }

  static Action symlink(XdrReader in) {
    return make(
        in.readOpaque(), Arguments.readUpdate(in), new NewFile.Symlink(in.readOpaque().compact()));
  }

  static Action mknod(XdrReader in) {
    Bytes sent = in.readOpaque();
    FileType type = FileTypes.withNumber(in.readInt());
    if (type == null) {
      throw new XdrException("no file type has that number");
    }
    return switch (type) {
      case BLOCK_DEVICE, CHARACTER_DEVICE ->
          make(
              sent,
              Arguments.readUpdate(in),
              new NewFile.Plain(type, new Device(in.readInt(), in.readInt())));
      case SOCKET, FIFO ->
          make(sent, Arguments.readUpdate(in), new NewFile.Plain(type, Device.NONE));
      case REGULAR, DIRECTORY, SYMLINK ->
          (request, directory, out) -> {
            throw new Refusal(Status.BADTYPE);
          };
    };
  }

  private static Action make(Bytes sent, AttributeUpdate initial, NewFile file) {
    return (request, directory, out) -> {
      Name name = request.name(sent, Status.EXIST);
      if (file instanceof NewFile.RegularOrExisting && Objects.equals(initial.size(), 0L)) {
        request.requireMayTruncate(directory, name);
      }
      Created created =
          request
              .once(directory)
              .create(directory.caller(), directory.inode(), name, file, initial);
      out.writeBoolean(true).writeOpaque(request.handle(directory, created.file()));
      Results.writePostOp(out, directory, created.file());
      Results.writeChange(out, directory, created.directory());
    };
  }
}
