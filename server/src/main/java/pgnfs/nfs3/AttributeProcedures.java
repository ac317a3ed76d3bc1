package pgnfs.nfs3;

import pgnfs.access.AccessBits;
import pgnfs.access.Target;
import pgnfs.base.Bytes;
import pgnfs.fs.AttributeUpdate;
import pgnfs.fs.Changed;
import pgnfs.state.Share;
import pgnfs.xdr.XdrReader;

/** The procedures that read and set a file's attributes. */
final class AttributeProcedures {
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
      AccessBits access = AccessBits.of(file, asked & ~AccessBits.XATTRS);
      Results.writePostOp(out, file, access.file());
      out.writeInt(access.granted());
    };
  }
}
