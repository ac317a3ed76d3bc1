package pgnfs.nfs4;

import static org.assertj.core.api.Assertions.assertThat;
import static pgnfs.wire.Fattr.MODE;
import static pgnfs.wire.Fattr.attribute;
import static pgnfs.wire.FileOps.putfh;
import static pgnfs.wire.Nfs4Status.ACCESS;
import static pgnfs.wire.Nfs4Status.CLID_INUSE;
import static pgnfs.wire.Nfs4Status.CONN_NOT_BOUND_TO_SESSION;
import static pgnfs.wire.Nfs4Status.DENIED;
import static pgnfs.wire.Nfs4Status.INVAL;
import static pgnfs.wire.Nfs4Status.OK;
import static pgnfs.wire.Nfs4Status.SEQ_FALSE_RETRY;
import static pgnfs.wire.Nfs4Status.WRONG_CRED;
import static pgnfs.wire.Op.xdr;
import static pgnfs.wire.StateOps.BOTH;
import static pgnfs.wire.StateOps.EXCLUSIVE;
import static pgnfs.wire.StateOps.NONE;

import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import pgnfs.base.Bytes;
import pgnfs.fs.Caller;
import pgnfs.wire.ClientOps;
import pgnfs.wire.FileOps;
import pgnfs.wire.Nfs4Client;
import pgnfs.wire.Nfs4Connection;
import pgnfs.wire.Nfs4Status;
import pgnfs.wire.Op;
import pgnfs.wire.OpenFile;
import pgnfs.wire.StateOps;
import pgnfs.wire.Stateid;

/** State is bound to the principal that made it. The file is one that everybody may write. */
class PrincipalsTest extends KerberosFixture {
  private static final List<Caller> OTHERS = List.of(BOB, IMPOSTOR);

  @BeforeEach
  void allowEveryFlavor() {
    export("/ *(sec=krb5:krb5i:krb5p:sys,rw)");
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1})
  void openAndLockAreOfNoUseToAnotherUserOfTheSameClient(int minorVersion) {
    Nfs4Client client = machine(minorVersion);
    OpenFile open = openShared(as(ALICE, client)).write(0, "hers").lockAll();
    List<Op<?>> uses =
        List.of(
            FileOps.read(open.id(), 0, 1),
            FileOps.write(open.lockId(), 0, "his"),
            StateOps.locku(1, open.lockId(), 0, StateOps.TO_END),
            StateOps.lock(EXCLUSIVE, false, 0, 1, StateOps.knownLocker(1, open.lockId())),
            StateOps.openDowngrade(3, open.id(), BOTH, NONE),
            StateOps.close(3, open.id()),
            StateOps.open(3, BOTH, NONE, xdr(client.id(), "owner 1"), StateOps.existing(FILE)));
    for (Caller other : OTHERS) {
      uses.forEach(use -> assertFails(ACCESS, () -> as(other, client).on(open.handle(), use)));
      OpenFile own = openShared(client);
      assertFails(DENIED, own::lockAll);
      Bytes asHer = StateOps.newLocker(minorVersion == 0 ? 3 : 0, own.id(), open.lockOwner());
      assertFails(
          ACCESS, () -> client.on(own.handle(), StateOps.lock(EXCLUSIVE, false, 0, 1, asHer)));
    }

    as(ALICE, client);
    assertThat(open.read()).isEqualTo("hers");
    as(MACHINE, client); // It cleans up after a user whose ticket has run out.
    open.unlock(0, StateOps.TO_END);
    open.close();
  }

  @Test
  void lockOwnersNameCanPassToAnotherUserOnceItHoldsNothing() {
    Nfs4Client client = machine(1);
    OpenFile hers = openShared(as(ALICE, client)).lockAll();
    hers.unlock(0, StateOps.TO_END);
    OpenFile his = openShared(as(BOB, client));
    Op<Stateid> lock =
        StateOps.lock(EXCLUSIVE, false, 0, 1, StateOps.newLocker(0, his.id(), hers.lockOwner()));
    assertFails(Nfs4Status.DELAY, () -> client.on(his.handle(), lock));
    Stateid id = client.on(his.handle(), lock);
    assertStatus(OK, client.send(putfh(his.handle()), StateOps.locku(0, id, 0, 1)));
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1})
  void nobodyElseCanPassForTheRestartedClient(int minorVersion) throws IOException {
    Nfs4Client client = machine(minorVersion);
    OpenFile open = openShared(as(ALICE, client)).lockAll();
    for (Caller other : OTHERS) {
      var twin = new Nfs4Client(connect(minorVersion, other), minorVersion, client.name());
      assertFails(CLID_INUSE, () -> twin.establish(2));
    }
    assertFails(DENIED, openShared(client(minorVersion))::lockAll);

    restart();
    var twin = new Nfs4Client(connect(minorVersion, BOB), minorVersion, client.name());
    assertFails(CLID_INUSE, () -> twin.establish(1));
    client.moveTo(connect(minorVersion, MACHINE)).establish(1);
    as(ALICE, client).open(open.handle(), StateOps.PREVIOUS, BOTH, NONE).reclaimLock();
  }

  @Test
  void onlyTheMachineManagesItsSessions() {
    Nfs4Client client = machine(1);
    for (Caller other : OTHERS) {
      Stream.of(
              ClientOps.createSession(client.id(), 1, ClientOps.Limits.AMPLE),
              ClientOps.createSession(client.id(), 2, ClientOps.Limits.AMPLE),
              ClientOps.bindConnection(client.session()),
              ClientOps.destroySession(client.session()),
              ClientOps.destroyClientId(client.id()))
          .forEach(op -> assertStatus(WRONG_CRED, client.connection().as(other).send(op)));
    }
    assertStatus(
        OK, client.connection().as(MACHINE).send(ClientOps.destroySession(client.session())));
  }

  @Test
  void slotsReplyGoesToNoOtherPrincipal() {
    Nfs4Client client = machine(1);
    Op<?>[] request = {client.nextSequence(), putfh(root), FileOps.GETFH};
    assertStatus(OK, client.connection().as(ALICE).send(request));
    assertStatus(SEQ_FALSE_RETRY, client.connection().as(BOB).send(request));
    assertStatus(OK, client.connection().as(ALICE).send(request));
  }

  @Test
  void protectedSessionIsUsedOnlyOnConnectionsThatTheMachineHasBound() {
    Bytes five = xdr(2, 0, 0b1111 << 9 | 1 << 25); // Operations 41 to 44, and 57.
    Op<Long> exchange =
        new Op<>(
            42,
            xdr(1L, "protected", 0, 1, five, xdr(1, 1 << 4), 0),
            in -> {
              long clientId = in.readLong();
              in.readLong(); // The sequence number and the flags.
              assertThat(in.readFixed(20)).as("the protection").isEqualTo(xdr(1, five, 0));
              in.readFixed(in.remaining());
              return clientId;
            });
    assertStatus(INVAL, connect(1, MACHINE_UNSIGNED).send(exchange));
    Nfs4Connection first = connect(1, MACHINE);
    Bytes session =
        first.call(ClientOps.createSession(first.call(exchange), 1, ClientOps.Limits.AMPLE)).id();
    assertStatus(OK, first.as(ALICE).send(ClientOps.sequence(session, 0, 1, false)));

    Nfs4Connection second = connect(1, ALICE);
    Op<Integer> next = ClientOps.sequence(session, 0, 2, false);
    assertStatus(CONN_NOT_BOUND_TO_SESSION, second.send(next));
    assertStatus(WRONG_CRED, second.as(MACHINE_UNSIGNED).send(ClientOps.bindConnection(session)));
    second.as(MACHINE).call(ClientOps.bindConnection(session));
    assertStatus(OK, second.as(ALICE).send(next));
  }

  private OpenFile openShared(Nfs4Client client) {
    return client.open(root, StateOps.unchecked(FILE, attribute(MODE, 0666)), BOTH, NONE);
  }
}
