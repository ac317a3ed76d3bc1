package pgnfs.nfs4;

import static org.assertj.core.api.Assertions.assertThat;
import static pgnfs.wire.ClientOps.UPDATE;
import static pgnfs.wire.ClientOps.confirmClientId;
import static pgnfs.wire.ClientOps.createSession;
import static pgnfs.wire.ClientOps.destroyClientId;
import static pgnfs.wire.ClientOps.destroySession;
import static pgnfs.wire.ClientOps.exchangeId;
import static pgnfs.wire.ClientOps.renew;
import static pgnfs.wire.ClientOps.setClientId;
import static pgnfs.wire.Nfs4Status.CLID_INUSE;
import static pgnfs.wire.Nfs4Status.CLIENTID_BUSY;
import static pgnfs.wire.Nfs4Status.DENIED;
import static pgnfs.wire.Nfs4Status.INVAL;
import static pgnfs.wire.Nfs4Status.NOENT;
import static pgnfs.wire.Nfs4Status.NOT_SAME;
import static pgnfs.wire.Nfs4Status.OK;
import static pgnfs.wire.Nfs4Status.PERM;
import static pgnfs.wire.Nfs4Status.STALE_CLIENTID;

import java.io.IOException;
import org.junit.jupiter.api.Test;
import pgnfs.base.Bytes;
import pgnfs.wire.ClientOps.Exchanged;
import pgnfs.wire.ClientOps.Limits;
import pgnfs.wire.ClientOps.NewSession;
import pgnfs.wire.ClientOps.Offered;
import pgnfs.wire.Nfs4Client;
import pgnfs.wire.Nfs4Connection;
import pgnfs.wire.Op;
import pgnfs.wire.OpenFile;

/** SETCLIENTID (RFC 7530 16.33 and 16.34) and EXCHANGE_ID (RFC 8881 18.35.4). */
class ClientIdTest extends Nfs4Fixture {
  @Test
  void idIsUselessUntilConfirmedByItsOwnVerifierAndUser() {
    Nfs4Connection wire = connect(0);
    Offered offer = wire.call(setClientId("a", 1));
    assertStatus(STALE_CLIENTID, wire.send(renew(offer.clientId())));
    assertStatus(
        STALE_CLIENTID,
        wire.send(confirmClientId(new Offered(offer.clientId(), offer.verifier() + 1))));
    assertStatus(CLID_INUSE, connect(0).as(USER).send(confirmClientId(offer)));
    assertStatus(
        OK, wire.send(confirmClientId(offer), confirmClientId(offer), renew(offer.clientId())));
  }

  @Test
  void laterOfferReplacesAnUnconfirmedOne() {
    Nfs4Connection wire = connect(0);
    Offered first = wire.call(setClientId("a", 1));
    Offered second = wire.call(setClientId("a", 2));
    assertStatus(STALE_CLIENTID, wire.send(confirmClientId(first)));
    assertStatus(OK, wire.send(confirmClientId(second)));
  }

  @WithAndWithoutSessions
  void sameIncarnationKeepsItsIdAndState(int minor) {
    Nfs4Client client = client(minor);
    OpenFile file = openFile(client).write(0, "kept");
    long id = client.id();
    assertThat(client.establish(1).id()).isEqualTo(id);
    assertThat(file.read()).isEqualTo("kept");
  }

  @WithAndWithoutSessions
  void restartedClientLosesItsStateOnlyOnceItConfirms(int minor) {
    Nfs4Client client = client(minor);
    openFile(client).lockAll();
    OpenFile other = openFile(client(minor));
    assertStatus(OK, connect(minor).send(introduce(client, 2)));
    assertFails(DENIED, other::lockAll);

    var restarted = new Nfs4Client(connect(minor), minor, client.name()).establish(2);
    assertThat(restarted.id()).isNotEqualTo(client.id());
    other.lockAll();
    assertExpired(client);
  }

  @WithAndWithoutSessions
  void anotherUserGetsANameOnlyOnceItsLeaseHasLapsed(int minor) {
    Nfs4Client client = client(minor);
    openFile(client);
    Nfs4Connection stranger = connect(minor).as(USER);
    assertStatus(CLID_INUSE, stranger.send(introduce(client, 1)));
    passLease();
    assertStatus(OK, stranger.send(introduce(client, 1)));
    assertExpired(client);
  }

  @Test
  void exchangeIsConfirmedByTheFirstSession() {
    Nfs4Connection wire = connect(1);
    Exchanged replaced = wire.call(exchangeId("a", 1, 0));
    Exchanged offer = wire.call(exchangeId("a", 1, 0));
    assertThat(offer.confirmed()).isFalse();
    assertStatus(STALE_CLIENTID, wire.send(firstSession(replaced)));
    assertStatus(CLID_INUSE, connect(1).as(USER).send(firstSession(offer)));
    wire.call(firstSession(offer));
    assertThat(wire.call(exchangeId("a", 1, 0)))
        .isEqualTo(new Exchanged(offer.clientId(), offer.sequence() + 1, true, offer.server()));
  }

  @Test
  void unconfirmedIdLastsOneLease() {
    Exchanged offer = connect(1).call(exchangeId("a", 1, 0));
    passLease();
    assertStatus(STALE_CLIENTID, connect(1).send(firstSession(offer)));
  }

  @Test
  void updateNeedsTheSameConfirmedIncarnationAndUser() {
    Nfs4Client client = client(1);
    Nfs4Connection wire = connect(1);
    wire.call(exchangeId("unconfirmed", 1, 0));
    assertStatus(NOENT, wire.send(exchangeId("unconfirmed", 1, UPDATE)));
    assertStatus(NOT_SAME, wire.send(exchangeId(client.name(), 2, UPDATE)));
    assertStatus(PERM, connect(1).as(USER).send(exchangeId(client.name(), 1, UPDATE)));
    assertThat(wire.call(exchangeId(client.name(), 1, UPDATE)).clientId()).isEqualTo(client.id());
  }

  @Test
  void flagThatOnlyAServerSendsIsRefused() {
    assertStatus(INVAL, connect(1).send(exchangeId("a", 1, 0x8000_0000)));
  }

  @Test
  void versionsWithAndWithoutSessionsDoNotShareNames() {
    Nfs4Client old = client(0);
    openFile(old).lockAll();
    Nfs4Client namesake = new Nfs4Client(connect(1), 1, old.name()).establish(2).finishReclaims();
    assertFails(DENIED, openFile(namesake)::lockAll);
  }

  @Test
  void idIsDestroyedOnlyWithoutSessions() {
    Nfs4Client client = client(1);
    Nfs4Connection wire = client.connection();
    assertStatus(CLIENTID_BUSY, wire.send(destroyClientId(client.id())));
    wire.call(destroySession(client.session()));
    wire.call(destroyClientId(client.id()));
    assertStatus(STALE_CLIENTID, wire.send(destroyClientId(client.id())));
  }

  @Test
  void serverKeepsItsOwnerAndScopeAcrossARestart() throws IOException {
    Bytes before = connect(1).call(exchangeId("a", 1, 0)).server();
    restart();
    assertThat(connect(1).call(exchangeId("a", 1, 0)).server()).isEqualTo(before);
  }

  private static Op<?> introduce(Nfs4Client client, long verifier) {
    return client.minorVersion() == 0
        ? setClientId(client.name(), verifier)
        : exchangeId(client.name(), verifier, 0);
  }

  private static Op<NewSession> firstSession(Exchanged offer) {
    return createSession(offer.clientId(), offer.sequence(), Limits.AMPLE);
  }
}
