package pgnfs.nfs3;

import pgnfs.access.AccessBits;
import pgnfs.fs.AttributeUpdate;
import pgnfs.fs.Changed;
import pgnfs.lock.Share;
import pgnfs.xdr.XdrReader;

/** The procedures that read and set a file's attributes. */
final class AttributeProcedures {
  private AttributeProcedures() {}

  static Action getattr(XdrReader in) {
    return (request, file, out) -> Results.writeAttributes(out, file, file.attributes());
  }

  static Action setattr(XdrReader in) {
    AttributeUpdate plain = Arguments.readUpdate(in);
    AttributeUpdate update = in.readBoolean() ? plain.withGuard(Arguments.readTime(in)) : plain;
    return (request, file, out) -> {
      if (update.size() != null) {
        request.requireUndenied(file, Share.WRITE);
      }
      Changed change = file.volume().setAttributes(file.caller(), file.inode(), update);
      Results.writeChange(out, file, change);
    };
  }

  static Action access(XdrReader in) {
    int asked = in.readInt();
    return (request, file, out) -> {
      AccessBits access = AccessBits.of(file, asked & ~AccessBits.XATTRS);
      Results.writePostOp(out, file, access.file());
      out.writeInt(access.granted());
    };
  }
}
