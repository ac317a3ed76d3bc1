package pgnfs.nfs4;

import org.jspecify.annotations.Nullable;
import pgnfs.access.Target;
import pgnfs.base.Bytes;
import pgnfs.fs.AttributeUpdate;
import pgnfs.fs.Created;
import pgnfs.fs.Device;
import pgnfs.fs.FileType;
import pgnfs.fs.FsError;
import pgnfs.fs.FsException;
import pgnfs.fs.InodeId;
import pgnfs.fs.Linked;
import pgnfs.fs.Name;
import pgnfs.fs.NewFile;
import pgnfs.fs.Removal;
import pgnfs.fs.Renamed;
import pgnfs.nfs4.state.Status;
import pgnfs.state.Refusal;
import pgnfs.xdr.FileTypes;
import pgnfs.xdr.XdrReader;

/** The operations that add, move and remove names. A regular file is made by OPEN. */
final class NameOperations {
  private NameOperations() {}

  static Action create(XdrReader in) {
    NewFile what = readType(in);
    Bytes component = in.readOpaque();
    SentAttributes sent = SentAttributes.read(in);
    return (context, out) -> {
      Node node = context.current().requireDirectory();
      Name name = context.name(component);
      AttributeUpdate initial = sent.toUpdate(context.minorVersion(), context.ownerNames());
      NewFile file = Refusal.present(what, Status.BADTYPE);
      Target directory = context.target(node);
      Created created =
          context
              .once(directory)
              .create(directory.caller(), directory.inode(), name, file, initial);
      context.setCurrent(node.neighbor(created.file()));
      Wire.writeChange(created.directory(), out);
      sent.mask().without(Bitmap.of(Attribute.SIZE)).write(out);
    };
  }

  static Action link(XdrReader in) {
    Bytes component = in.readOpaque();
    return (context, out) -> {
      Target directory = context.target(context.current().requireDirectory());
      Name name = context.name(component);
      context.saved().requireSameExport(context.current());
      InodeId file = context.saved().requireFile().inode();
      Linked linked =
          context.once(directory).link(directory.caller(), file, directory.inode(), name);
      Wire.writeChange(linked.directory(), out);
    };
  }

  static Action remove(XdrReader in) {
    Bytes component = in.readOpaque();
    return (context, out) -> {
      Target directory = context.target(context.current().requireDirectory());
      Name name = context.name(component);
      Wire.writeChange(
          context.once(directory).remove(directory.caller(), directory.inode(), name, Removal.ANY),
          out);
    };
  }

  static Action rename(XdrReader in) {
    Bytes oldName = in.readOpaque();
    Bytes newName = in.readOpaque();
    return (context, out) -> {
      Node source = context.saved().requireDirectory();
      source.requireSameExport(context.current().requireDirectory());
      Target to = context.target(context.current());
      InodeId from = source.requireFile().inode();
      Renamed renamed;
      try {
        renamed =
            context
                .once(to)
                .rename(
                    to.caller(), from, context.name(oldName), to.inode(), context.name(newName));
      } catch (FsException e) {
        // Both handles are directories, so these say that the new name is of the other kind.
        Refusal.check(
            e.error() != FsError.IS_DIRECTORY && e.error() != FsError.NOT_DIRECTORY, Status.EXIST);
        throw e;
      }
      Wire.writeChange(renamed.from(), out);
      Wire.writeChange(renamed.to(), out);
    };
  }

  /** Reads a createtype4, and returns null for a type that CREATE does not make. */
  private static @Nullable NewFile readType(XdrReader in) {
    FileType type = FileTypes.withNumber(in.readInt());
    if (type == null) {
      return null;
    }
    return switch (type) {
      case REGULAR -> null;
      case SYMLINK -> new NewFile.Symlink(in.readOpaque());
      case BLOCK_DEVICE, CHARACTER_DEVICE ->
          new NewFile.Plain(type, new Device(in.readInt(), in.readInt()));
      case DIRECTORY, FIFO, SOCKET -> new NewFile.Plain(type, Device.NONE);
    };
  }
}
