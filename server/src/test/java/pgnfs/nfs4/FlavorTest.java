package pgnfs.nfs4;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static pgnfs.wire.FileOps.GETFH;
import static pgnfs.wire.FileOps.LOOKUPP;
import static pgnfs.wire.FileOps.PUTROOTFH;
import static pgnfs.wire.FileOps.RESTORE;
import static pgnfs.wire.FileOps.SAVE;
import static pgnfs.wire.FileOps.getattr;
import static pgnfs.wire.FileOps.lookup;
import static pgnfs.wire.FileOps.putfh;
import static pgnfs.wire.FileOps.secinfo;
import static pgnfs.wire.FileOps.secinfoNoName;
import static pgnfs.wire.Nfs4Status.ACCESS;
import static pgnfs.wire.Nfs4Status.OK;
import static pgnfs.wire.Nfs4Status.ROFS;
import static pgnfs.wire.Nfs4Status.WRONGSEC;
import static pgnfs.wire.Op.xdr;

import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import pgnfs.base.Bytes;
import pgnfs.fs.Caller;
import pgnfs.wire.Fattr;
import pgnfs.wire.FileOps;
import pgnfs.wire.Nfs3Client;
import pgnfs.wire.Nfs4Client;
import pgnfs.wire.Nfs4Connection;
import pgnfs.wire.Nfs4Reply;
import pgnfs.wire.Op;
import pgnfs.wire.RpcClient;
import pgnfs.xdr.XdrReader;

/** What each protocol tells a client that has the wrong flavor, and that they all agree. */
class FlavorTest extends KerberosFixture {
  private static final List<Integer> PRIVACY_THEN_INTEGRITY = List.of(390_005, 390_004);
  private static final Bytes TOO_WEAK = xdr(1, 1, 1, 1, 5);

  @BeforeEach
  void requireKerberos() {
    export("/ *(sec=krb5p:krb5i,rw)");
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1})
  void refusedLookupIsFollowedBySecinfoAndSuccess(int minorVersion) {
    areNewConnectionsPrivileged = false;
    Nfs4Client client = as(IMPOSTOR, machine(minorVersion));
    assertStatus(WRONGSEC, client.send(PUTROOTFH, lookup(volume)));
    Op<List<Integer>> ask = secinfo(volume);
    assertThat(client.send(PUTROOTFH, ask).get(ask)).isEqualTo(PRIVACY_THEN_INTEGRITY);

    assertStatus(WRONGSEC, as(MACHINE_UNSIGNED, client).send(PUTROOTFH, lookup(volume)));
    for (Caller user : List.of(ALICE, MACHINE)) {
      assertThat(as(user, client).send(PUTROOTFH, lookup(volume), GETFH).get(GETFH))
          .isEqualTo(root);
    }
  }

  @Test
  void wrongFlavorIsToldByTheOperationThatTheRfcNames() {
    Nfs4Connection plain = connect(0, IMPOSTOR);
    assertFailsAt(0, plain.send(putfh(root), GETFH));
    assertFailsAt(0, plain.send(putfh(root), SAVE, getattr(Fattr.SIZE)));
    assertFailsAt(1, plain.send(putfh(root), lookup("missing")));
    assertFailsAt(3, plain.send(putfh(root), SAVE, PUTROOTFH, RESTORE, GETFH));
    assertFailsAt(3, plain.send(putfh(root), SAVE, PUTROOTFH, FileOps.link("name")));
    assertFailsAt(2, plain.send(putfh(root), secinfo("missing"), GETFH));
    assertStatus(OK, plain.send(putfh(root)));
    assertStatus(OK, plain.send(putfh(root), LOOKUPP, GETFH));
  }

  @Test
  void handleTellsItsFlavorsAndNothingOfItsNames() {
    Nfs4Client client = as(IMPOSTOR, machine(1));
    assertThat(client.on(root, secinfoNoName())).isEqualTo(PRIVACY_THEN_INTEGRITY);
    assertThat(client.on(root, secinfo("missing"))).isEqualTo(PRIVACY_THEN_INTEGRITY);
    assertFails(WRONGSEC, () -> openFile(client));
    Op<List<Integer>> ask = secinfoNoName();
    assertThat(client.send(PUTROOTFH, ask).get(ask)).containsExactly(1, 0, 390_005, 390_004);
  }

  @Test
  void listingOfVolumesGivesNoHandleToTheWrongFlavor() {
    Op<FileOps.Entries> list = FileOps.readdir(0, 1 << 16, Fattr.RDATTR_ERROR, Fattr.FILEHANDLE);
    assertThat(connect(0, IMPOSTOR).send(PUTROOTFH, list).get(list).entries())
        .isNotEmpty()
        .allSatisfy(entry -> assertThat(entry.attributes().values()).isEqualTo(xdr(10_016)));
  }

  @Test
  void eachFlavorHasItsOwnRights() {
    export("/ *(sec=krb5p,rw,sec=sys,ro)");
    Nfs4Client client = machine(1);
    assertStatus(OK, as(ALICE, client).send(putfh(root), FileOps.mkdir("a")));
    assertStatus(ROFS, as(IMPOSTOR, client).send(putfh(root), FileOps.mkdir("b")));
  }

  @ParameterizedTest
  @ValueSource(strings = {"xprtsec=tls,insecure", "secure"})
  void whatSecinfoCannotTellIsNoWrongFlavor(String option) {
    areNewConnectionsPrivileged = false;
    export("/ *(rw," + option + ")");
    assertStatus(ACCESS, connect(0).send(PUTROOTFH, lookup(volume)));
    assertStatus(ACCESS, connect(0).send(putfh(root), secinfo("name")));
  }

  @Test
  void version3MountsWithAnyFlavorAndThenNeedsTheRightOne() throws IOException {
    areNewConnectionsPrivileged = false;
    try (var client = new Nfs3Client(tickets.address())) {
      Bytes directory = client.as(ALICE).mkdir(root, "private", 0700);
      client.mkdir(directory, "inner", 0777);

      RpcClient plain = client.as(IMPOSTOR).rpc();
      XdrReader mounted = mount(plain, "/" + volume);
      assertThat(mounted.readInt()).isZero();
      assertThat(mounted.readOpaque()).isEqualTo(root);
      assertThat(mounted.readList(8, XdrReader::readInt)).isEqualTo(PRIVACY_THEN_INTEGRITY);
      assertThat(mount(plain, "/" + volume + "/private/inner").readInt())
          .as("EACCES")
          .isEqualTo(13);

      assertThat(client.getattr(root)).isNotNull();
      assertThat(callOn(plain, 1, directory)).as("GETATTR").isEqualTo(TOO_WEAK);
      assertThat(callOn(plain, 18, root)).as("FSSTAT").isEqualTo(TOO_WEAK);

      export("/ *(rw,xprtsec=tls,insecure)");
      assertThat(callOn(plain, 1, root)).as("GETATTR with no TLS").isEqualTo(TOO_WEAK);
      export("/ *(rw)");
      assertThat(mount(plain, "/" + volume).readInt()).as("EACCES").isEqualTo(13);
      assertThatThrownBy(() -> client.getattr(root)).hasMessage("13");
    }
  }

  private static XdrReader mount(RpcClient rpc, String path) throws IOException {
    return rpc.call(Nfs3Client.MOUNT, 3, 1, out -> out.writeString(path));
  }

  private static Bytes callOn(RpcClient rpc, int procedure, Bytes file) throws IOException {
    rpc.send(rpc.message(1, Nfs3Client.NFS, 3, procedure, out -> out.writeOpaque(file)));
    return rpc.receive();
  }

  private static void assertFailsAt(int index, Nfs4Reply reply) {
    assertStatus(WRONGSEC, reply);
    assertThat(reply.results()).hasSize(index);
  }
}
