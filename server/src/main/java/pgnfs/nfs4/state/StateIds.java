package pgnfs.nfs4.state;

import org.jspecify.annotations.Nullable;
import pgnfs.fs.ClientRecord;
import pgnfs.state.Refusal;

/** Checks stateids (RFC 7530 9.1.4, RFC 8881 8.2.4). Guarded by the monitor of {@link Clients}. */
record StateIds(Clients clients) {

  /** Finds what a stateid names, even if that is closed or has changed since. Renews the lease. */
  State locate(StateId id, @Nullable Client sessionClient, Requester requester) {
    Refusal.check(!id.isSpecial(), Status.BAD_STATEID);
    Client client = sessionClient;
    if (client == null) {
      Refusal.check(clients.isFromThisProcess(id.clientId()), Status.STALE_STATEID);
      client =
          Refusal.present(clients.find(id.clientId(), ClientRecord.Kind.NFS40), Status.EXPIRED);
      Refusal.check(requester.mayActFor(client), Status.EXPIRED);
      clients.renew(client);
    }
    Refusal.check(client.id == id.clientId(), Status.BAD_STATEID);
    Refusal.check(!client.retired, Status.EXPIRED);
    State state = Refusal.present(client.states.get(id.serial()), Status.BAD_STATEID);
    requester.checkUses(state.open().owner);
    return state;
  }

  /** Finds live state, given its latest stateid. In a session, a seqid of zero stands for that. */
  State current(StateId id, @Nullable Client sessionClient, Requester requester) {
    State state = locate(id, sessionClient, requester);
    Refusal.check(!state.closed, Status.BAD_STATEID);
    if (id.seqid() != state.seqid && (id.seqid() != 0 || sessionClient == null)) {
      throw new Refusal(id.seqid() - state.seqid < 0 ? Status.OLD_STATEID : Status.BAD_STATEID);
    }
    return state;
  }

  /** Finds live state of the given type on the operation's file, confirmed or not. */
  <T extends State> T onFile(StateRef ref, Class<T> type) {
    State state = locate(ref.id(), ref.client(), ref.requester());
    Refusal.check(type.isInstance(state) && state.file.equals(ref.file()), Status.BAD_STATEID);
    return type.cast(current(ref.id(), ref.client(), ref.requester()));
  }

  <T extends State> T usable(StateRef ref, Class<T> type) {
    T state = onFile(ref, type);
    Refusal.check(state.open().owner.confirmed, Status.BAD_STATEID);
    return state;
  }
}
