package pgnfs.nfs4.state;

import pgnfs.fs.ClientRecord;
import pgnfs.rpc.RpcConnection;

/** The client ids and sessions of versions 4.1 and 4.2 (RFC 8881 2.4 and 2.10). */
public final class Sessions {
  private static final ClientRecord.Kind KIND = ClientRecord.Kind.NFS41;

  /** Enough for a client that is replacing its sessions, and no more. */
  private static final int MAX_PER_CLIENT = 64;

  /**
   * The result of EXCHANGE_ID.
   *
   * @param sequence what the next CREATE_SESSION must carry
   */
  public record Exchanged(long clientId, int sequence, boolean confirmed) {}

  /** What CREATE_SESSION asks for. */
  public record Request(
      long clientId,
      int sequence,
      Channel fore,
      Channel back,
      boolean wantsBackChannel,
      BackChannel.Target callback) {}

  /** The result of CREATE_SESSION. */
  public record Grant(
      SessionId id, int sequence, Channel fore, Channel back, boolean hasBackChannel) {}

  private final Clients clients;
  private final Callbacks callbacks = new Callbacks();

  Sessions(Clients clients) {
    this.clients = clients;
  }

  /** EXCHANGE_ID (RFC 8881 18.35.4). Waits. */
  public Exchanged exchange(Identity identity, boolean isUpdate) {
    return clients.persistently(
        true,
        () -> {
          Client client = isUpdate ? toUpdate(identity) : findOrAdd(identity);
          return new Exchanged(client.id, client.lastCreation + 1, client.confirmed);
        });
  }

  /** CREATE_SESSION (RFC 8881 18.36.4). Waits. */
  public Grant create(Request request, Principal principal, RpcConnection connection) {
    return clients.persistently(
        true,
        () -> {
          Client client = known(request.clientId());
          if (client.lastGrant != null && request.sequence() == client.lastCreation) {
            return client.lastGrant;
          }
          Refusal.check(client.confirmed || client.isOf(principal), Status.CLID_INUSE);
          Refusal.check(request.sequence() == client.lastCreation + 1, Status.SEQ_MISORDERED);
          Channel fore = request.fore().limited();
          Channel back = request.back().limited();
          Refusal.check(fore.slots() > 0 && fore.maxOperations() > 0, Status.TOOSMALL);
          Refusal.check(client.sessions.size() < MAX_PER_CLIENT, Status.NOSPC);
          clients.renew(client);
          clients.requireRoom(clients.sessions.size() < clients.limits.sessions(), Status.NOSPC);
          clients.confirm(client, true);
          client.lastCreation = request.sequence();
          client.lastGrant = open(client, request, fore, back, connection);
          return client.lastGrant;
        });
  }

  public Session find(SessionId id) {
    return clients.sessions.get(id);
  }

  /** Renews the lease, and tells whether the client still has its state. */
  public boolean renew(Session session) {
    synchronized (clients) {
      clients.renew(session.client());
      return !session.client().retired;
    }
  }

  /** DESTROY_SESSION (RFC 8881 18.37). */
  public void destroy(SessionId id, RpcConnection connection) {
    synchronized (clients) {
      Session session = find(id);
      Refusal.check(session.isBound(connection), Status.CONN_NOT_BOUND_TO_SESSION);
      clients.sessions.remove(session);
    }
  }

  /** DESTROY_CLIENTID (RFC 8881 18.50). Waits. */
  public void destroyClient(long clientId) {
    Client client;
    synchronized (clients) {
      client = known(clientId);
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
      clients.grace.finish(KIND, client.key.name(), true);
      // Forced, because the grace period may have ended without this client and taken its record.
      clients.updateRecord(client, true, () -> client.recorded);
    }
  }

  private Client known(long clientId) {
    Client client = Refusal.present(clients.find(clientId, KIND), Status.STALE_CLIENTID);
    Refusal.check(client.confirmed || !clients.isLapsed(client), Status.STALE_CLIENTID);
    return client;
  }

  private Client toUpdate(Identity identity) {
    Client known = clients.confirmed(new Client.Key(KIND, identity.name()));
    Client client = Refusal.present(known == null || known.retired ? null : known, Status.NOENT);
    Refusal.check(client.isOf(identity.principal()), Status.PERM);
    Refusal.check(client.identity.verifier() == identity.verifier(), Status.NOT_SAME);
    return client;
  }

  private Client findOrAdd(Identity identity) {
    Client known = clients.confirmed(new Client.Key(KIND, identity.name()));
    if (known != null && !known.retired && known.identity.equals(identity)) {
      return known;
    }
    if (known != null && !known.isOf(identity.principal())) {
      if (!known.holdsState() && known.sessions.isEmpty()) {
        clients.forget(known);
      }
      clients.displaceIfLapsed(known);
      throw new Refusal(Status.CLID_INUSE);
    }
    return clients.addUnconfirmed(KIND, identity);
  }

  private Grant open(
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
    return new Grant(id, request.sequence(), fore, back, hasBack);
  }
}
