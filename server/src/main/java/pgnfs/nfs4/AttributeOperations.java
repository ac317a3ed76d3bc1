package pgnfs.nfs4;

import pgnfs.access.AccessBits;
import pgnfs.access.Target;
import pgnfs.fs.AttributeUpdate;
import pgnfs.fs.Attributes;
import pgnfs.fs.FileType;
import pgnfs.handle.FileHandle;
import pgnfs.lock.Share;
import pgnfs.nfs4.state.StateId;
import pgnfs.nfs4.state.StateRef;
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
          update.size() == null ? context.target(context.current()) : toTruncate(context, stateId);
      file.volume().setAttributes(file.caller(), file.inode(), update);
      sent.mask().write(out);
    };
  }

  /**
   * An owner may truncate a file whatever its mode, but only through an open for writing. Linux
   * leaves it to the server to refuse O_RDONLY | O_TRUNC, and under a delegation sends no open. So
   * a holder must hand in its opens and try again.
   */
  private static Target toTruncate(Context context, StateId stateId) {
    Target file = context.regularFile(stateId, Share.WRITE);
    StateRef ref = context.ref(stateId, context.current());
    boolean isDelegated = context.state.delegations().isPresented(ref);
    if ((isDelegated || (context.turn != null && ref.id().equals(StateId.ANONYMOUS)))
        && !file.access().modify()) {
      Refusal.check(isDelegated, Status.ACCESS);
      context.state.delegations().recall(ref);
      throw new Refusal(Status.DELAY);
    }
    return file;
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
