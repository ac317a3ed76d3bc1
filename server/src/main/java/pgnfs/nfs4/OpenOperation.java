package pgnfs.nfs4;

import java.util.Objects;
import pgnfs.access.Target;
import pgnfs.fs.Access;
import pgnfs.fs.AttributeUpdate;
import pgnfs.fs.Attributes;
import pgnfs.fs.Changed;
import pgnfs.fs.Created;
import pgnfs.fs.FileType;
import pgnfs.fs.Found;
import pgnfs.fs.FsError;
import pgnfs.fs.FsException;
import pgnfs.fs.Hold;
import pgnfs.fs.Name;
import pgnfs.fs.NewFile;
import pgnfs.lock.Share;
import pgnfs.nfs4.state.Client;
import pgnfs.nfs4.state.Opens;
import pgnfs.nfs4.state.Owner;
import pgnfs.nfs4.state.Owners;
import pgnfs.nfs4.state.Status;
import pgnfs.state.Refusal;
import pgnfs.xdr.XdrReader;
import pgnfs.xdr.XdrWriter;

/** One run of OPEN (RFC 8881 18.16). */
final class OpenOperation {
  // The flags of the result.
  private static final int CONFIRM = 0x2;
  private static final int LOCKTYPE_POSIX = 0x4;
  private static final int PRESERVE_UNLINKED = 0x8;
  private static final int MAY_NOTIFY_LOCK = 0x20;

  /** The mode of a file that is created without one, until its client sets that. */
  private static final int PRIVATE = 0600;

  /** How often a name is tried whose file keeps being removed or made by others. */
  private static final int MAX_RACES = 8;

  /**
   * The file to open.
   *
   * @param attributes as of the look-up of its name
   * @param before its directory's change attribute before the call, or zero
   * @param isOwn whether this call, or the one that it repeats, made the file
   */
  private record Subject(
      Node node, Attributes attributes, long before, long after, boolean isOwn) {}

  private final Context context;
  private final OpenArguments arguments;
  private final Owner owner;
  private final boolean reclaims;
  private final AttributeUpdate initial;

  private OpenOperation(Context context, OpenArguments arguments, Owner owner) {
    this.context = context;
    this.arguments = arguments;
    this.owner = owner;
    reclaims = arguments.claim() == OpenArguments.Claim.PREVIOUS;
    initial = sent().toUpdate(context.minorVersion(), context.ownerNames());
  }

  static Action decode(XdrReader in, int minorVersion) {
    OpenArguments arguments = OpenArguments.read(in, minorVersion);
    return (context, out) -> {
      if (arguments.creation() != null) {
        context.requireMayBlock();
      }
      Owners owners = context.state.owners();
      Client client = context.client(arguments.clientId());
      Owner owner =
          owners.openOwner(client, arguments.owner(), context.requester(), context.mayBlock);
      Action open = (same, results) -> new OpenOperation(context, arguments, owner).run(results);
      SeqidRunner.byOwner(owner, arguments.seqid(), () -> owners.restartIfUnconfirmed(owner), open)
          .run(context, out);
    };
  }

  private void run(XdrWriter out) {
    context.current().requireRightFlavor();
    Share share = arguments.share();
    Refusal.check(share.isValid(), Status.INVAL);
    checkClaim();
    context.state.opens().admit(owner, share, reclaims, context.mayBlock);
    for (int races = 0; ; races++) {
      Subject subject = arguments.isByName() ? byName() : byHandle(context.current());
      try {
        open(subject, out);
        return;
      } catch (FsException e) {
        if (e.error() != FsError.STALE || !arguments.isByName()) {
          throw e;
        }
        Refusal.check(races < MAX_RACES, Status.DELAY);
      }
    }
  }

  private void checkClaim() {
    switch (arguments.claim()) {
      case NAME, PREVIOUS -> {}
      case HANDLE -> {
        Refusal.check(arguments.creation() == null, Status.INVAL);
        // Linux opens a name that it has cached by its handle, and looks it up again on this error.
        Refusal.check(!wasReplaced(context.current()), Status.NOENT);
      }
      case DELEGATION, DELEGATION_BY_HANDLE -> {
        Refusal.check(context.minorVersion() > 0, Status.BAD_STATEID);
        Refusal.check(arguments.creation() == null, Status.INVAL);
      }
      case PREVIOUS_DELEGATION, PREVIOUS_DELEGATION_BY_HANDLE -> throw new Refusal(Status.NOTSUPP);
    }
  }

  private boolean wasReplaced(Node node) {
    if (node.isPseudoRoot()) {
      return false;
    }
    Target file = context.target(node);
    return file.volume().wasRemovedOutside(file.inode());
  }

  private Subject byHandle(Node node) {
    return new Subject(node, context.target(requireRegular(node)).attributes(), 0, 0, false);
  }

  private Node requireRegular(Node node) {
    if (context.minorVersion() == 0 && node.type() != FileType.DIRECTORY) {
      Refusal.check(node.type() == FileType.REGULAR, Status.SYMLINK); // RFC 7530 16.16.5
    }
    return node.requireRegular(context.minorVersion());
  }

  private Subject byName() {
    Node node = context.current().requireSearchable();
    Name name = context.name(arguments.name());
    OpenArguments.Creation creation = arguments.creation();
    if (node.isPseudoRoot()) {
      Refusal.check(creation == null, Status.ROFS);
      return byHandle(context.volumeRoot(name).requireRightFlavor());
    }
    Target directory = context.target(node);
    if (creation == null) {
      return lookup(directory, name);
    }
    boolean acceptsExisting = creation.file() instanceof NewFile.RegularOrExisting;
    try {
      node.requireWritable();
      return create(directory, name, creation.file());
    } catch (FsException | Refusal e) {
      // The name may be there to open, or of a type that has an error of its own.
      Refusal.Code status = Status.refusalOf(e).status();
      if (!acceptsExisting || (status != Status.EXIST && status != Status.ROFS)) {
        throw e;
      }
      try {
        return lookup(directory, name);
      } catch (FsException missing) {
        throw status == Status.ROFS ? e : new Refusal(Status.DELAY);
      }
    }
  }

  private Subject lookup(Target directory, Name name) {
    Found found = directory.lookup(name);
    long change = found.directory().change();
    return new Subject(
        context.neighbor(context.current(), found.file()), found.file(), change, change, false);
  }

  private Subject create(Target directory, Name name, NewFile what) {
    // A file that exists is truncated only once its share reservation has been granted.
    AttributeUpdate attributes = truncates() ? initial.withoutSize() : initial;
    if (what instanceof NewFile.Exclusive && initial.mode() == null) {
      attributes = attributes.withMode(PRIVATE);
    }
    Created created =
        directory.volume().create(directory.caller(), directory.inode(), name, what, attributes);
    return new Subject(
        context.neighbor(context.current(), created.file()),
        created.file(),
        created.directory().before().change(),
        created.directory().after().change(),
        created.isNew() || what instanceof NewFile.Exclusive);
  }

  private void open(Subject subject, XdrWriter out) {
    Node node = requireRegular(subject.node());
    Target file = context.target(node);
    boolean truncates = !subject.isOwn() && !reclaims && truncates();
    if (!subject.isOwn()) {
      checkPermission(node, file, truncates);
    }
    var delegation = new OpenDelegation(context, arguments, owner, node, file);
    Opens.Opened opened = reserve(file, delegation, subject.attributes());
    Attributes attributes =
        truncates ? truncate(file, opened, subject.attributes()) : subject.attributes();
    context.setCurrent(node);
    context.returnStateId(opened.id(), out);
    out.writeBoolean(true).writeLong(subject.before()).writeLong(subject.after());
    // Unless it is promised that a removed file lives on, Linux gives up on one that has no links.
    int promises = context.minorVersion() > 0 ? PRESERVE_UNLINKED | MAY_NOTIFY_LOCK : 0;
    out.writeInt(LOCKTYPE_POSIX | promises | (opened.needsConfirmation() ? CONFIRM : 0));
    Bitmap truncated = truncates ? Bitmap.of(Attribute.SIZE) : Bitmap.NONE;
    (subject.isOwn() ? sent().mask() : truncated).write(out);
    delegation.grant(attributes, out);
  }

  private Opens.Opened reserve(Target file, OpenDelegation delegation, Attributes attributes) {
    Hold bar = delegation.bar();
    try (bar) {
      delegation.prepare(attributes);
      Hold hold = file.volume().hold(file.inode());
      var wanted = new Opens.Wanted(owner, file.handle(), arguments.share(), reclaims);
      return context.state.opens().open(wanted, context.requester(), hold, context.mayBlock);
    }
  }

  /** Returns the file's attributes afterwards, unless something else has changed it as well. */
  private static Attributes truncate(Target file, Opens.Opened opened, Attributes seen) {
    try {
      Changed change =
          file.volume()
              .setAttributes(file.caller(), file.inode(), AttributeUpdate.NONE.withSize(0));
      return change.before().change() == seen.change() ? change.after() : seen;
    } catch (RuntimeException e) {
      opened.undo().run();
      throw e;
    }
  }

  private void checkPermission(Node node, Target file, boolean truncates) {
    Share share = arguments.share();
    Refusal.check(!truncates || share.allows(Share.WRITE), Status.INVAL);
    if (share.allows(Share.WRITE)) {
      node.requireWritable();
    }
    Access access = file.access();
    // An owner may have opened the file under an earlier mode, as it may go on reading and writing.
    if (reclaims && access.file().uid() == file.caller().uid()) {
      return;
    }
    Refusal.check(!share.allows(Share.READ) || access.read() || access.execute(), Status.ACCESS);
    Refusal.check(!share.allows(Share.WRITE) || access.extend(), Status.ACCESS);
  }

  private boolean truncates() {
    return Objects.equals(initial.size(), 0L);
  }

  private SentAttributes sent() {
    return arguments.creation() == null ? SentAttributes.NONE : arguments.creation().attributes();
  }
}
