package pgnfs.nfs4;

import pgnfs.fs.Access;
import pgnfs.fs.AttributeUpdate;
import pgnfs.fs.Attributes;
import pgnfs.fs.FileType;
import pgnfs.handle.FileHandle;
import pgnfs.nfs4.state.Refusal;
import pgnfs.nfs4.state.StateId;
import pgnfs.nfs4.state.Status;
import pgnfs.state.Share;
import pgnfs.xdr.XdrReader;
import pgnfs.xdr.XdrWriter;

/** The operations that read, compare and set a file's attributes. */
final class AttributeOperations {
  // The bits of ACCESS (RFC 8881 18.1, RFC 8276 8.5).
  private static final int READ = 0x1;
  private static final int LOOKUP = 0x2;
  private static final int MODIFY = 0x4;
  private static final int EXTEND = 0x8;
  private static final int DELETE = 0x10;
  private static final int EXECUTE = 0x20;
  private static final int READ_AND_LIST_XATTRS = 0x40 | 0x100;
  private static final int WRITE_XATTRS = 0x80;

  private AttributeOperations() {}

  static Action access(XdrReader in) {
    int asked = in.readInt();
    return (context, out) -> {
      Node node = context.current();
      boolean isDirectory = node.type() == FileType.DIRECTORY;
      int meaningful = READ | MODIFY | EXTEND | (isDirectory ? LOOKUP | DELETE : EXECUTE);
      if (context.minorVersion() >= 2) {
        meaningful |= READ_AND_LIST_XATTRS | WRITE_XATTRS;
      }
      int granted = node.isPseudoRoot() ? READ | LOOKUP : granted(context, node);
      out.writeInt(asked & meaningful).writeInt(asked & meaningful & granted);
    };
  }

  static Action get(XdrReader in) {
    Bitmap wanted = Bitmap.read(in);
    return Action.returning(
        AttributeWriter.maxBytes(wanted),
        (context, out) -> writer(context, wanted).write(current(context), Status.OK, out));
  }

  static Action verifySame(XdrReader in) {
    SentAttributes sent = SentAttributes.read(in);
    return (context, out) -> Refusal.check(matches(context, sent), Status.NOT_SAME);
  }

  static Action verifyDifferent(XdrReader in) {
    SentAttributes sent = SentAttributes.read(in);
    return (context, out) -> Refusal.check(!matches(context, sent), Status.SAME);
  }

  static Action set(XdrReader in) {
    StateId stateId = StateId.read(in);
    SentAttributes sent = SentAttributes.read(in);
    return (context, out) -> {
      AttributeUpdate update = sent.toUpdate(context.minorVersion(), context.ownerNames());
      Refusal.check(!sent.mask().has(Attribute.MODE_UMASK), Status.INVAL); // It is for creation.
      Target file =
          update.size() == null
              ? context.target(context.current())
              : context.regularFile(stateId, Share.WRITE);
      file.volume().setAttributes(file.caller(), file.inode(), update);
      sent.mask().write(out);
    };
  }

  private static int granted(Context context, Node node) {
    Target file = context.target(node);
    Access access = file.volume().access(file.caller(), file.inode());
    int granted = access.read() ? READ : 0;
    granted |= access.readXattrs() ? READ_AND_LIST_XATTRS : 0;
    granted |= access.execute() ? LOOKUP | EXECUTE : 0;
    if (!node.verdict().grant().readOnly()) {
      granted |= access.modify() ? MODIFY : 0;
      granted |= access.extend() ? EXTEND : 0;
      granted |= access.delete() ? DELETE : 0;
      granted |= access.writeXattrs() ? WRITE_XATTRS : 0;
    }
    return granted;
  }

  private static boolean matches(Context context, SentAttributes sent) {
    sent.requireSupported(context.minorVersion());
    Refusal.check(!sent.mask().has(Attribute.RDATTR_ERROR), Status.INVAL);
    var actual = new XdrWriter();
    writer(context, sent.mask()).writeValues(current(context), Status.OK, actual);
    return actual.toBytes().equals(sent.values());
  }

  private static AttributeWriter writer(Context context, Bitmap wanted) {
    FileHandle file = context.current().file();
    return new AttributeWriter(
        context, file == null ? null : context.volume(file.volume()), wanted);
  }

  private static Attributes current(Context context) {
    Node node = context.current();
    return node.isPseudoRoot()
        ? context.server().pseudoRoot().attributes(context)
        : context.target(node).attributes();
  }
}
