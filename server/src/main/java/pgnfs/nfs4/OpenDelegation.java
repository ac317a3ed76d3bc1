package pgnfs.nfs4;

import org.jspecify.annotations.Nullable;
import pgnfs.access.Target;
import pgnfs.base.Bytes;
import pgnfs.fs.Attributes;
import pgnfs.fs.Caller;
import pgnfs.fs.Delegation.Kind;
import pgnfs.fs.Hold;
import pgnfs.lock.Share;
import pgnfs.nfs4.state.Delegations;
import pgnfs.nfs4.state.Owner;
import pgnfs.nfs4.state.Session;
import pgnfs.nfs4.state.StateId;
import pgnfs.xdr.XdrReader;
import pgnfs.xdr.XdrWriter;

/** The part of an OPEN that recalls other clients' delegations, and may get one of its own. */
record OpenDelegation(
    Context context, OpenArguments arguments, Owner owner, Node node, Target file) {
  // The values of open_delegation_type4.
  private static final int NONE = 0;
  private static final int READ = 1;
  private static final int WRITE = 2;
  private static final int NONE_WITH_REASON = 3;

  // The client's wishes.
  private static final int WANT_MASK = 0xff00;
  private static final int WANT_READ = 0x100;
  private static final int WANT_NOTHING = 0x400;
  private static final int WANT_CANCEL = 0x500;

  // The reasons for granting none.
  private static final int WHY_NOT_WANTED = 0;
  private static final int WHY_CONTENTION = 1;
  private static final int WHY_NOT_SUPPORTED_FOR_TYPE = 3;
  private static final int WHY_CANCELLED = 7;

  private static final int LIMIT_BY_SIZE = 1;

  static @Nullable Kind readKind(XdrReader in) {
    return switch (in.readInt()) {
      case READ -> Kind.READ;
      case WRITE -> Kind.WRITE;
      default -> null;
    };
  }

  /** Keeps delegations that conflict from being granted before the open is in the share table. */
  Hold bar() {
    return file.volume().delegator().bar(file.inode(), arguments.share().use());
  }

  /** Does all that may wait or fail. Call it under {@link #bar}, just before the file is opened. */
  void prepare(Attributes attributes) {
    Delegations.Wanted wanted = wanted(attributes);
    if (!isReclaim()) {
      recallOthers();
    }
    if (wanted == null) {
      return;
    }
    if (isReclaim()) {
      delegations().checkReclaim(wanted);
    } else {
      delegations().prepare(wanted, context.mayBlock);
    }
  }

  /** Delegates the open file if that can be done, and writes the outcome. */
  void grant(Attributes attributes, XdrWriter out) {
    Delegations.Wanted wanted = wanted(attributes);
    StateId id = null;
    if (wanted != null) {
      id = isReclaim() ? delegations().reclaim(wanted) : delegations().grant(wanted);
    }
    if (wanted == null || id == null) {
      decline(wanted != null, out);
      return;
    }
    id.write(out.writeInt(wanted.kind() == Kind.WRITE ? WRITE : READ));
    out.writeBoolean(isReclaim()); // Whether it is recalled already.
    if (wanted.kind() == Kind.WRITE) {
      // With no room promised, the client still stores a file at close, and learns of errors there.
      out.writeInt(LIMIT_BY_SIZE).writeLong(0);
    }
    // An ACE that allows nothing, so that the client asks ACCESS for each of its users.
    out.writeInt(0).writeInt(0).writeInt(0).writeOpaque(Bytes.EMPTY);
  }

  private void recallOthers() {
    Kind use = arguments.share().use();
    StateId claimed = arguments.delegation();
    if (claimed != null) {
      // The holder hands in an open that it granted by itself, which must not wait for its return.
      Kind held = delegations().kindOf(context.ref(claimed, node));
      if (held == Kind.WRITE || use == Kind.READ) {
        return;
      }
    }
    Caller caller = file.caller();
    boolean isForeign = delegations().isWithAnotherMount(owner, file.handle());
    file.volume().delegator().recall(isForeign ? caller.on(null) : caller, file.inode(), use);
  }

  private Delegations.@Nullable Wanted wanted(Attributes attributes) {
    Session.Turn turn = context.turn;
    Kind kind = isReclaim() ? arguments.reclaimed() : kindToGrant();
    return turn == null || kind == null
        ? null
        : new Delegations.Wanted(owner, turn, file, attributes, kind);
  }

  private @Nullable Kind kindToGrant() {
    Kind kind = arguments.share().allows(Share.WRITE) ? Kind.WRITE : Kind.READ;
    boolean isWanted = wish() < WANT_NOTHING && (kind == Kind.READ || wish() != WANT_READ);
    return isWanted && arguments.delegation() == null && delegations().offers(kind) ? kind : null;
  }

  private void decline(boolean wasPossible, XdrWriter out) {
    if (wish() == 0) {
      out.writeInt(NONE);
    } else if (wasPossible) {
      out.writeInt(NONE_WITH_REASON).writeInt(WHY_CONTENTION).writeBoolean(false);
    } else {
      out.writeInt(NONE_WITH_REASON);
      out.writeInt(
          switch (wish()) {
            case WANT_NOTHING -> WHY_NOT_WANTED;
            case WANT_CANCEL -> WHY_CANCELLED;
            default -> WHY_NOT_SUPPORTED_FOR_TYPE;
          });
    }
  }

  private int wish() {
    return arguments.wants() & WANT_MASK;
  }

  private boolean isReclaim() {
    return arguments.claim() == OpenArguments.Claim.PREVIOUS;
  }

  private Delegations delegations() {
    return context.state.delegations();
  }
}
