package pgnfs.nfs3;

import pgnfs.base.Bytes;
import pgnfs.fs.Access;
import pgnfs.fs.AttributeUpdate;
import pgnfs.fs.Changed;
import pgnfs.fs.FileType;
import pgnfs.state.Share;
import pgnfs.xdr.XdrReader;

/** The procedures that read and set a file's attributes. */
final class AttributeProcedures {
  private static final int READ = 0x01;
  private static final int LOOKUP = 0x02;
  private static final int MODIFY = 0x04;
  private static final int EXTEND = 0x08;
  private static final int DELETE = 0x10;
  private static final int EXECUTE = 0x20;

  private AttributeProcedures() {}

  static Action getattr(XdrReader in) {
    Bytes handle = Arguments.readHandle(in);
    return (request, out) -> {
      Target file = request.openToMount(handle);
      Results.writeAttributes(out, file, file.attributes());
    };
  }

  static Action setattr(XdrReader in) {
    Bytes handle = Arguments.readHandle(in);
    AttributeUpdate plain = Arguments.readUpdate(in);
    AttributeUpdate update = in.readBoolean() ? plain.withGuard(Arguments.readTime(in)) : plain;
    return (request, out) -> {
      Target file = request.openToChange(handle);
      if (update.size() != null) {
        request.requireUndenied(file, Share.WRITE);
      }
      Changed change = file.volume().setAttributes(file.caller(), file.inode(), update);
      Results.writeChange(out, file, change);
    };
  }

  static Action access(XdrReader in) {
    Bytes handle = Arguments.readHandle(in);
    int asked = in.readInt();
    return (request, out) -> {
      Target file = request.open(handle);
      Access access = file.volume().access(file.caller(), file.inode());
      Results.writePostOp(out, file, access.file());
      out.writeInt(asked & granted(access, file.grant().readOnly()));
    };
  }

  private static int granted(Access access, boolean readOnly) {
    FileType type = access.file().type();
    int granted = access.read() ? READ : 0;
    if (access.execute()) {
      granted |= type == FileType.DIRECTORY ? LOOKUP : EXECUTE;
    }
    // What a client writes to a device, a FIFO or a socket never reaches the volume.
    boolean stored =
        type == FileType.REGULAR || type == FileType.DIRECTORY || type == FileType.SYMLINK;
    if (!(readOnly && stored)) {
      granted |= access.modify() ? MODIFY : 0;
      granted |= access.extend() ? EXTEND : 0;
      granted |= access.delete() ? DELETE : 0;
    }
    return granted;
  }
}
