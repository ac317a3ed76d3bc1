package pgnfs.nfs4;

import java.util.stream.LongStream;
import pgnfs.base.Bytes;
import pgnfs.nfs4.state.ClientIds;
import pgnfs.nfs4.state.Identity;
import pgnfs.nfs4.state.Principal;
import pgnfs.nfs4.state.Sessions;
import pgnfs.nfs4.state.Status;
import pgnfs.state.Refusal;
import pgnfs.xdr.XdrReader;

/** The operations by which a client makes itself known, stays so, and leaves. */
final class ClientOperations {
  // The flags of EXCHANGE_ID (RFC 8881 18.35).
  private static final int USE_NON_PNFS = 0x10000;
  private static final int UPDATE_CONFIRMED = 0x40000000;
  private static final int CONFIRMED = 0x80000000;
  private static final int KNOWN_FLAGS = 0x103 | 0x70000 | UPDATE_CONFIRMED;

  // The kinds of state protection.
  private static final int PROTECT_NONE = 0;
  private static final int PROTECT_MACHINE = 1;
  private static final int PROTECT_SECRET = 2;

  /** The operations that SP4_MACH_CRED keeps for the machine's principal, as bits of a bitmap. */
  private static final Bitmap MACHINE_OPERATIONS =
      new Bitmap(LongStream.of(40, 41, 42, 43, 44, 57).map(code -> 1L << code).sum(), 0);

  private ClientOperations() {}

  static Action setClientId(XdrReader in) {
    long verifier = in.readLong();
    Bytes name = in.readOpaque(Wire.MAX_OPAQUE);
    // The callback's program, network, address and identifier. Version 4.0 gets no delegations.
    in.readInt();
    in.readOpaque();
    in.readOpaque();
    in.readInt();
    return (context, out) -> {
      ClientIds.Offer offer =
          context.state.clientIds().offer(identity(context, name, verifier), context.requester());
      out.writeLong(offer.clientId()).writeLong(offer.verifier());
    };
  }

  static Action confirmClientId(XdrReader in) {
    var offer = new ClientIds.Offer(in.readLong(), in.readLong());
    return (context, out) -> {
      context.requireMayBlock();
      context.state.clientIds().confirm(offer, context.requester());
    };
  }

  static Action renew(XdrReader in) {
    long clientId = in.readLong();
    return (context, out) -> context.state.clientIds().renew(clientId, context.requester());
  }

  static Action exchangeId(XdrReader in) {
    long verifier = in.readLong();
    Bytes name = in.readOpaque(Wire.MAX_OPAQUE);
    int flags = in.readInt();
    int protection = in.readAtMost(PROTECT_SECRET);
    Refusal.check(protection != PROTECT_SECRET, Status.ENCR_ALG_UNSUPP);
    boolean protects = protection == PROTECT_MACHINE;
    Bitmap enforced = protects ? Bitmap.read(in).and(MACHINE_OPERATIONS) : Bitmap.NONE;
    if (protects) {
      Bitmap.read(in); // What else the machine would like to do for its users. It is promised none.
    }
    if (in.readAtMost(1) == 1) { // The implementation's domain, name and date.
      in.readOpaque();
      in.readOpaque();
      in.readFixed(Long.BYTES + Integer.BYTES);
    }
    return (context, out) -> {
      Refusal.check((flags & ~KNOWN_FLAGS) == 0, Status.INVAL);
      Refusal.check(!protects || context.call.credential().flavor().hasIntegrity(), Status.INVAL);
      Identity identity = identity(context, name, verifier);
      boolean isUpdate = (flags & UPDATE_CONFIRMED) != 0;
      Sessions.Exchanged client =
          context.state.sessions().exchange(identity, context.requester(), isUpdate, protects);
      out.writeLong(client.clientId()).writeInt(client.sequence());
      out.writeInt(USE_NON_PNFS | (client.confirmed() ? CONFIRMED : 0));
      if (protects && client.isProtected()) {
        enforced.write(out.writeInt(PROTECT_MACHINE));
        Bitmap.NONE.write(out);
      } else {
        out.writeInt(PROTECT_NONE);
      }
      // The server's owner and scope, and no word on its implementation.
      Bytes server = context.serverIdentity;
      out.writeLong(0).writeOpaque(server).writeOpaque(server).writeInt(0);
    };
  }

  static Action destroy(XdrReader in) {
    long clientId = in.readLong();
    return (context, out) -> {
      context.requireMayBlock();
      context.state.sessions().destroyClient(clientId, context.requester());
    };
  }

  static Action completeReclaim(XdrReader in) {
    boolean oneFileSystem = in.readBoolean();
    return (context, out) -> {
      if (oneFileSystem) {
        context.current(); // It concerns a migration, and ends nothing here (RFC 8881 18.51.3).
      } else {
        context.requireMayBlock();
        context.state.sessions().completeReclaim(context.session().client());
        context.state.delegations().noteReclaimsEnded();
      }
    };
  }

  private static Identity identity(Context context, Bytes name, long verifier) {
    context.requireKnownMachine();
    context.requireMayBlock();
    return new Identity(name, verifier, Principal.of(context.call.credential()));
  }
}
