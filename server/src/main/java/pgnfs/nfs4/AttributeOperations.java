package pgnfs.nfs4;

import pgnfs.access.AccessBits;
import pgnfs.access.Target;
import pgnfs.fs.AttributeUpdate;
import pgnfs.fs.Attributes;
import pgnfs.fs.FileType;
import pgnfs.handle.FileHandle;
import pgnfs.lock.Share;
import pgnfs.nfs4.state.StateId;
import pgnfs.nfs4.state.Status;
import pgnfs.state.Refusal;
import pgnfs.xdr.XdrReader;
import pgnfs.xdr.XdrWriter;

/** The operations that read, compare and set a file's attributes. */
final class AttributeOperations {
  private AttributeOperations() {}

  static Action access(XdrReader in) {
    int asked = in.readInt();
    return (context, out) -> {
      int known = context.minorVersion() >= 2 ? asked : asked & ~AccessBits.XATTRS;
      if (context.current().isPseudoRoot()) {
        out.writeInt(known & AccessBits.meaningfulFor(FileType.DIRECTORY))
            .writeInt(known & AccessBits.OF_PSEUDO_ROOT);
      } else {
        AccessBits access = AccessBits.of(context.target(context.current()), known);
        out.writeInt(access.supported()).writeInt(access.granted());
      }
    };
  }

  static Action get(XdrReader in) {
    Bitmap wanted = Bitmap.read(in);
    return Action.returning(
        AttributeWriter.maxBytes(wanted),
        (context, out) -> writer(context, wanted).write(current(context, wanted), Status.OK, out));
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

  private static boolean matches(Context context, SentAttributes sent) {
    sent.requireSupported(context.minorVersion());
    Refusal.check(!sent.mask().has(Attribute.RDATTR_ERROR), Status.INVAL);
    var actual = new XdrWriter();
    writer(context, sent.mask()).writeValues(current(context, sent.mask()), Status.OK, actual);
    return actual.toBytes().equals(sent.values());
  }

  private static AttributeWriter writer(Context context, Bitmap wanted) {
    FileHandle file = context.current().file();
    return new AttributeWriter(
        context, file == null ? null : context.volume(file.volume()), wanted);
  }

  private static Attributes current(Context context, Bitmap wanted) {
    Node node = context.current();
    if (node.isPseudoRoot()) {
      return context.pseudoRoot.attributes(context.resolver().volumes());
    }
    Target file = context.target(node);
    return wanted.and(Attribute.CHANGED_BY_WRITES).isEmpty()
        ? file.attributes()
        : context.state.delegatedAttributes().of(file, context.mayBlock);
  }
}
