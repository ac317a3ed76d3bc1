package pgnfs.nfs4.state;

import pgnfs.base.Bytes;
import pgnfs.fs.ClientRecord;
import pgnfs.lock.ClientKey;
import pgnfs.state.Refusal;

/** The client ids of version 4.0 (RFC 7530 9.1.1). */
public record ClientIds(Clients clients) {
  private static final ClientRecord.Kind KIND = ClientRecord.Kind.NFS40;

  /**
   * The results of CLID_INUSE: an empty network id and address, so that a caller cannot learn where
   * another client is.
   */
  private static final Bytes NO_ADDRESS = Bytes.wrap(new byte[2 * Integer.BYTES]);

  /** A client id, and the verifier that confirms it. */
  public record Offer(long clientId, long verifier) {}

  /** SETCLIENTID (RFC 7530 16.33.5). Waits. */
  public Offer offer(Identity identity, Requester requester) {
    return clients.runExpiringObstacles(true, () -> tryOffer(identity, requester));
  }

  private Offer tryOffer(Identity identity, Requester requester) {
    var key = new ClientKey(KIND, identity.name());
    Client known = clients.confirmed(key);
    if (known != null && !requester.mayReplace(known) && known.holdsState()) {
      clients.displaceIfLapsed(known);
      Status status = requester.inUse(known);
      throw new Refusal(status, status == Status.CLID_INUSE ? NO_ADDRESS : Bytes.EMPTY);
    }
    if (clients.isReservedForAnother(KIND, identity)) {
      throw new Refusal(Status.CLID_INUSE, NO_ADDRESS);
    }
    clients.checkMayReturnAs(KIND, identity, requester);
    clients.dropUnconfirmed(key);
    // The same incarnation only wants to change its callback, and keeps its id and state.
    Client client = known;
    if (client == null || !client.isIncarnation(identity) || !requester.mayActFor(client)) {
      client = clients.addUnconfirmed(KIND, identity, requester.origin(), false);
    }
    client.pendingConfirmation = clients.randomLong();
    return new Offer(client.id, client.pendingConfirmation);
  }

  /** SETCLIENTID_CONFIRM (RFC 7530 16.34.5). Waits. */
  public void confirm(Offer offer, Requester requester) {
    clients.runExpiringObstacles(
        true,
        () -> {
          Client client =
              Refusal.present(clients.find(offer.clientId(), KIND), Status.STALE_CLIENTID);
          Refusal.check(requester.mayReplace(client), Status.CLID_INUSE);
          boolean isRepeat = client.confirmed && offer.verifier() == client.lastConfirmation;
          Refusal.check(
              isRepeat || offer.verifier() == client.pendingConfirmation, Status.STALE_CLIENTID);
          Client earlier = clients.confirmed(client.key);
          if (earlier != null && !requester.mayReplace(earlier) && earlier.holdsState()) {
            clients.displaceIfLapsed(earlier);
            throw new Refusal(Status.CLID_INUSE);
          }
          clients.confirm(client);
          client.lastConfirmation = offer.verifier();
          return client;
        });
  }

  /** Returns a confirmed client, and renews its lease. */
  public Client renew(long clientId, Requester requester) {
    synchronized (clients) {
      Client client = clients.find(clientId, KIND);
      if (client == null) {
        throw new Refusal(
            clients.isFromThisProcess(clientId) ? Status.EXPIRED : Status.STALE_CLIENTID);
      }
      Refusal.check(client.confirmed, Status.STALE_CLIENTID);
      Refusal.check(requester.mayActFor(client), Status.EXPIRED);
      clients.renew(client);
      return client;
    }
  }
}
