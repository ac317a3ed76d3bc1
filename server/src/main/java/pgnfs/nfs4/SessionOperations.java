package pgnfs.nfs4;

import java.util.List;
import java.util.Optional;
import pgnfs.access.identity.Credential;
import pgnfs.base.Bytes;
import pgnfs.nfs4.state.BackChannel;
import pgnfs.nfs4.state.Channel;
import pgnfs.nfs4.state.Session;
import pgnfs.nfs4.state.SessionId;
import pgnfs.nfs4.state.Sessions;
import pgnfs.nfs4.state.Status;
import pgnfs.state.Refusal;
import pgnfs.xdr.XdrReader;
import pgnfs.xdr.XdrWriter;

/** The operations on sessions and their connections. */
final class SessionOperations {
  private static final int CONN_BACK_CHAN = 0x2;
  private static final int KNOWN_CREATE_FLAGS = 0x7;

  // The directions of BIND_CONN_TO_SESSION.
  private static final int FORE = 0x1;
  private static final int BACK = 0x2;
  private static final int BACK_OR_BOTH = 0x7;

  private static final int MAX_FLAVORS = 16;
  private static final int MAX_MACHINE_NAME = 255;
  private static final int MAX_GROUPS = 16;

  /** The RPC header of a call with the smallest credential, which a request's size includes. */
  private static final int CALL_HEADER_BYTES = 40;

  /** SEQUENCE's own results, and room for the failure of the next operation. */
  private static final int SEQUENCE_RESULT_BYTES = 36 + 8;

  private SessionOperations() {}

  static Action create(XdrReader in, int minorVersion) {
    long clientId = in.readLong();
    int sequence = in.readInt();
    int flags = in.readInt();
    Channel fore = readChannel(in);
    Channel back = readChannel(in);
    boolean wantsBack = (flags & CONN_BACK_CHAN) != 0;
    BackChannel.Target callback = readCallback(in, minorVersion);
    var request = new Sessions.Request(clientId, sequence, fore, back, wantsBack, callback);
    return (context, out) -> {
      Refusal.check((flags & ~KNOWN_CREATE_FLAGS) == 0, Status.INVAL);
      context.requireKnownMachine();
      context.requireMayBlock();
      Session.Grant grant =
          context.state.sessions().create(request, context.requester(), context.call.connection());
      grant.id().write(out);
      out.writeInt(grant.sequence()).writeInt(grant.hasBackChannel() ? CONN_BACK_CHAN : 0);
      writeChannel(grant.fore(), out);
      writeChannel(grant.back(), out);
    };
  }

  static Action destroy(XdrReader in) {
    SessionId id = SessionId.read(in);
    return (context, out) -> {
      boolean isLast = context.stepIndex == context.request.count() - 1;
      Refusal.check(isLast || !context.isIn(id), Status.NOT_ONLY_OP);
      context.state.sessions().destroy(id, context.requester(), context.call.connection());
    };
  }

  static Action sequence(XdrReader in) {
    SessionId id = SessionId.read(in);
    int sequence = in.readInt();
    int slot = in.readInt();
    int highestInUse = in.readInt();
    boolean cacheThis = in.readBoolean();
    return (context, out) -> {
      if (!context.state.sessions().exists(id) && LostSessions.wasAnswered(context)) {
        // The client learns from its next request that the session has gone.
        id.write(out);
        out.writeInt(sequence)
            .writeInt(slot)
            .writeInt(highestInUse)
            .writeInt(highestInUse)
            .writeInt(0);
        return;
      }
      Session session =
          context.state.sessions().toUse(id, context.requester(), context.call.connection());
      Refusal.check(context.state.sessions().renew(session), Status.BADSESSION);
      Channel limits = session.fore();
      Request request = context.request;
      Refusal.check(request.count() <= limits.maxOperations(), Status.TOO_MANY_OPS);
      Refusal.check(
          request.length() + CALL_HEADER_BYTES <= limits.maxRequest(), Status.REQ_TOO_BIG);
      limits.checkReplySize(out.position() + SEQUENCE_RESULT_BYTES, cacheThis);
      context.turn = session.begin(slot, sequence, cacheThis, fingerprint(context));
      session.bind(context.call.connection());

      id.write(out);
      int highest = limits.slots() - 1;
      out.writeInt(sequence).writeInt(slot).writeInt(highest).writeInt(highest);
      out.writeInt(context.state.sessions().statusFlags(session));
    };
  }

  static Action bind(XdrReader in) {
    SessionId id = SessionId.read(in);
    int asked = in.readInt();
    in.readBoolean(); // Whether to use RDMA.
    return (context, out) -> {
      Session session = context.state.sessions().toManage(id, context.requester());
      Refusal.check(
          (asked >= FORE && asked <= (FORE | BACK)) || asked == BACK_OR_BOTH, Status.INVAL);
      session.bind(context.call.connection());
      if ((asked & BACK) != 0) {
        session.back().bind(context.call.connection());
      }
      id.write(out);
      out.writeInt(asked & (FORE | BACK)).writeBoolean(false);
    };
  }

  static Action controlBackChannel(XdrReader in, int minorVersion) {
    BackChannel.Target target = readCallback(in, minorVersion);
    return (context, out) -> {
      SessionId id = context.session().id();
      context.state.sessions().toManage(id, context.requester()).back().retarget(target);
    };
  }

  private static Session.Fingerprint fingerprint(Context context) {
    Credential credential = context.call.credential();
    int hash = credential instanceof Credential.Sys sys ? sys.user().uid() : -1;
    for (Request.Step step : context.request.steps()) {
      hash = 31 * hash + step.code();
    }
    return new Session.Fingerprint(
        hash, credential.principal(), credential.flavor(), context.call.origin().channel());
  }

  private static Channel readChannel(XdrReader in) {
    in.readInt(); // The padding of headers, which like the last item is for RDMA.
    var channel = new Channel(in.readInt(), in.readInt(), in.readInt(), in.readInt(), in.readInt());
    in.readList(1, XdrReader::readInt);
    return channel;
  }

  private static void writeChannel(Channel channel, XdrWriter out) {
    out.writeInt(0).writeInt(channel.maxRequest()).writeInt(channel.maxResponse());
    out.writeInt(channel.maxCached()).writeInt(channel.maxOperations()).writeInt(channel.slots());
    out.writeInt(0);
  }

  /**
   * Reads a callback's program and the credentials that it takes, and picks the first we can make.
   */
  private static BackChannel.Target readCallback(XdrReader in, int minorVersion) {
    int program = in.readInt();
    List<Optional<Bytes>> credentials = in.readList(MAX_FLAVORS, SessionOperations::readCredential);
    return new BackChannel.Target(
        minorVersion,
        program,
        credentials.stream().flatMap(Optional::stream).findFirst().orElse(null));
  }

  private static Optional<Bytes> readCredential(XdrReader in) {
    int flavor = in.readInt();
    Bytes rest = in.rest();
    if (flavor == Credential.AUTH_SYS) {
      in.readInt();
      in.readOpaque(MAX_MACHINE_NAME);
      in.readLong(); // The uid and gid.
      in.readList(MAX_GROUPS, XdrReader::readInt);
    } else if (flavor == Credential.RPCSEC_GSS) {
      in.readInt();
      in.readOpaque();
      in.readOpaque();
      return Optional.empty();
    } else if (flavor != Credential.AUTH_NONE) {
      throw new Refusal(Status.INVAL);
    }
    Bytes body = rest.slice(0, rest.length() - in.remaining());
    return Optional.of(new XdrWriter().writeInt(flavor).writeOpaque(body).toBytes());
  }
}
