package pgnfs.nfs4.state;

import pgnfs.access.identity.Credential;
import pgnfs.access.identity.Origin;
import pgnfs.export.Exports;
import pgnfs.state.Refusal;

/**
 * Who makes a call, as far as that decides whose state it may touch.
 *
 * <p>Ids are no secret: a denied lock tells a client id, and only krb5p and TLS hide a session's or
 * a stateid. So a client is bound to where the export rules admit it, and what was made with
 * Kerberos is bound to its principal. A client's users share its session, so that is not.
 */
public record Requester(Origin origin, Credential credential, Exports rules) {
  Principal principal() {
    return Principal.of(credential);
  }

  /**
   * A client's address may change, as under NAT, but not to one that the rules trust less. A call
   * from such an address is told that the client is unknown, so a client that has really moved
   * starts anew.
   */
  boolean mayActFor(Client client) {
    if (origin.equals(client.origin)) {
      return true;
    }
    var wanted = new Client.Approval(origin, rules);
    if (!wanted.equals(client.lastApproval)) {
      if (!rules.covers(origin, client.origin)) {
        return false;
      }
      client.lastApproval = wanted;
    }
    return true;
  }

  /** Returns the error for a caller that may not replace a client. Linux gives up at CLID_INUSE. */
  Status inUse(Client client) {
    return client.isOf(principal()) && !mayActFor(client) ? Status.DELAY : Status.CLID_INUSE;
  }

  /** Tells whether this is the client itself, perhaps restarted, as far as can be known. */
  boolean mayReplace(Client client) {
    return client.isOf(principal()) && mayActFor(client) && signsIfNeeded(client);
  }

  /** Refuses to make, bind or end sessions for anybody but the principal that made the client. */
  void checkManages(Client client, Status unknown) {
    Refusal.check(mayActFor(client), unknown);
    Refusal.check(!client.identity.principal().isProved() || mayReplace(client), Status.WRONG_CRED);
  }

  /** Lets in the principal that made an open owner, and the machine that acts for all its users. */
  void checkUses(Owner openOwner) {
    String maker = openOwner.principal;
    Refusal.check(
        maker == null
            || maker.equals(credential.principal())
            || (credential.principal() != null && openOwner.client.isOf(principal())),
        Status.ACCESS);
  }

  private boolean signsIfNeeded(Client client) {
    return !client.isProtected || credential.flavor().hasIntegrity();
  }
}
