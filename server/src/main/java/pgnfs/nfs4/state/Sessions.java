package pgnfs.nfs4.state;

import pgnfs.fs.ClientRecord;
import pgnfs.lock.ClientKey;
import pgnfs.rpc.RpcConnection;
import pgnfs.state.Refusal;

/** The client ids and sessions of versions 4.1 and 4.2 (RFC 8881 2.4 and 2.10). */
public final class Sessions {
  private static final ClientRecord.Kind KIND = ClientRecord.Kind.NFS41;

  // The status flags of SEQUENCE.
  private static final int CB_PATH_DOWN = 0x1;
  private static final int RECALLABLE_STATE_REVOKED = 0x40;
  private static final int CB_PATH_DOWN_SESSION = 0x200;

  /** Enough for a client that is replacing its sessions, and no more. */
  private static final int MAX_PER_CLIENT = 64;

  /**
   * The result of EXCHANGE_ID.
   *
   * @param sequence what the next CREATE_SESSION must carry
   */
  public record Exchanged(long clientId, int sequence, boolean confirmed, boolean isProtected) {}

  /** What CREATE_SESSION asks for. */
  public record Request(
      long clientId,
      int sequence,
      Channel fore,
      Channel back,
      boolean wantsBackChannel,
      BackChannel.Target callback) {}

  private final Clients clients;
  private final Callbacks callbacks;

  Sessions(Clients clients) {
    this.clients = clients;
    callbacks = new Callbacks(clients.ticker);
  }

  /**
   * EXCHANGE_ID (RFC 8881 18.35.4). Waits.
   *
   * @param protects whether a new client gets SP4_MACH_CRED
   */
  public Exchanged exchange(
      Identity identity, Requester requester, boolean isUpdate, boolean protects) {
    return clients.runExpiringObstacles(
        true,
        () -> {
          Client client =
              isUpdate ? toUpdate(identity, requester) : findOrAdd(identity, requester, protects);
          return new Exchanged(
              client.id, client.lastCreation + 1, client.confirmed, client.isProtected);
        });
  }

  /** CREATE_SESSION (RFC 8881 18.36.4). Waits. */
  public Session.Grant create(Request request, Requester requester, RpcConnection connection) {
    return clients.runExpiringObstacles(
        true,
        () -> {
          Client client = known(request.clientId());
          Refusal.check(client.confirmed || requester.mayReplace(client), Status.CLID_INUSE);
          requester.checkManages(client, Status.STALE_CLIENTID);
          if (client.lastGrant != null && request.sequence() == client.lastCreation) {
            return client.lastGrant;
          }

          Refusal.check(request.sequence() == client.lastCreation + 1, Status.SEQ_MISORDERED);
          Channel fore = request.fore().limited();
          Channel back = request.back().limited();
          Refusal.check(fore.slots() > 0 && fore.maxOperations() > 0, Status.TOOSMALL);
          Refusal.check(client.sessions.size() < MAX_PER_CLIENT, Status.NOSPC);
          clients.renew(client);
          clients.requireRoom(
              clients.sessions.all().size() < clients.limits.sessions(), Status.NOSPC);
          clients.confirm(client);
          client.lastCreation = request.sequence();
          client.lastGrant = open(client, request, fore, back, connection);
          return client.lastGrant;
        });
  }

  public boolean exists(SessionId id) {
    return clients.sessions.contains(id);
  }

  /** Finds a session for SEQUENCE, which binds a connection unless the client is protected. */
  public Session toUse(SessionId id, Requester requester, RpcConnection connection) {
    Session session = clients.sessions.get(id);
    Refusal.check(requester.mayActFor(session.client()), Status.BADSESSION);
    Refusal.check(
        !session.client().isProtected || session.isBound(connection),
        Status.CONN_NOT_BOUND_TO_SESSION);
    return session;
  }

  /** Finds a session for an operation on the session itself. */
  public Session toManage(SessionId id, Requester requester) {
    Session session = clients.sessions.get(id);
    requester.checkManages(session.client(), Status.BADSESSION);
    return session;
  }

  /** Renews the lease, and tells whether the client still has its state. */
  public boolean renew(Session session) {
    synchronized (clients) {
      clients.renew(session.client());
      return !session.client().retired;
    }
  }

  /** Returns what SEQUENCE must tell the client (RFC 8881 18.46.3). */
  public int statusFlags(Session session) {
    Client client = session.client();
    int flags = clients.delegations.hasRevoked(client) ? RECALLABLE_STATE_REVOKED : 0;
    if (!session.back().isDown()) {
      return flags;
    }
    synchronized (clients) {
      boolean isCutOff = client.delegations > 0 && client.workingChannel() == null;
      return flags | CB_PATH_DOWN_SESSION | (isCutOff ? CB_PATH_DOWN : 0);
    }
  }

  /** DESTROY_SESSION (RFC 8881 18.37). */
  public void destroy(SessionId id, Requester requester, RpcConnection connection) {
    synchronized (clients) {
      Session session = toManage(id, requester);
      Refusal.check(session.isBound(connection), Status.CONN_NOT_BOUND_TO_SESSION);
      clients.sessions.remove(session);
    }
  }

  /** DESTROY_CLIENTID (RFC 8881 18.50). Waits. */
  public void destroyClient(long clientId, Requester requester) {
    Client client;
    synchronized (clients) {
      client = known(clientId);
      requester.checkManages(client, Status.STALE_CLIENTID);
      Refusal.check(client.sessions.isEmpty() && !client.holdsState(), Status.CLIENTID_BUSY);
      clients.forget(client);
    }
    clients.retireIfLapsed(client);
  }

  /** RECLAIM_COMPLETE for all file systems (RFC 8881 18.51). Waits. */
  public void completeReclaim(Client client) {
    synchronized (clients) {
      Refusal.check(!client.reclaimComplete, Status.COMPLETE_ALREADY);
      client.reclaimComplete = true;
    }
    if (clients.earlierRecord(client).isPresent()) {
      clients.grace.finish(client.key, true);
      // Forced, because the grace period may have ended without this client and taken its record.
      clients.updateRecord(client, true, () -> client.recorded);
    }
  }

  private Client known(long clientId) {
    Client client = Refusal.present(clients.find(clientId, KIND), Status.STALE_CLIENTID);
    Refusal.check(client.confirmed || !clients.isLapsed(client), Status.STALE_CLIENTID);
    return client;
  }

  private Client toUpdate(Identity identity, Requester requester) {
    Client known = clients.confirmed(new ClientKey(KIND, identity.name()));
    Client client = Refusal.present(known == null || known.retired ? null : known, Status.NOENT);
    Refusal.check(requester.mayReplace(client), Status.PERM);
    Refusal.check(client.identity.verifier() == identity.verifier(), Status.NOT_SAME);
    return client;
  }

  private Client findOrAdd(Identity identity, Requester requester, boolean protects) {
    Client known = clients.confirmed(new ClientKey(KIND, identity.name()));

    if (known != null && !requester.mayReplace(known)) {
      if (!known.holdsState() && known.sessions.isEmpty()) {
        clients.forget(known);
      }
      clients.displaceIfLapsed(known);
      throw new Refusal(requester.inUse(known));
    }
    if (known != null && known.isIncarnation(identity)) {
      return known;
    }
    Refusal.check(!clients.isReservedForAnother(KIND, identity), Status.CLID_INUSE);
    clients.checkMayReturnAs(KIND, identity, requester);
    return clients.addUnconfirmed(KIND, identity, requester.origin(), protects);
  }

  private Session.Grant open(
      Client client, Request request, Channel wanted, Channel back, RpcConnection connection) {
    var id = new SessionId(client.id, clients.randomLong());
    Channel fore = clients.sessions.affordable(wanted);
    var channel = new BackChannel(callbacks, id, request.callback(), back.maxRequest());
    var session = new Session(id, client, fore, channel);
    clients.sessions.add(session);
    session.bind(connection);
    boolean hasBack = request.wantsBackChannel() && back.slots() > 0;
    if (hasBack) {
      channel.bind(connection);
    }
    return new Session.Grant(id, request.sequence(), fore, back, hasBack);
  }
}
