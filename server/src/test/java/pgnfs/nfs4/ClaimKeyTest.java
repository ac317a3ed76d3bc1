package pgnfs.nfs4;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static pgnfs.wire.FileOps.GETFH;
import static pgnfs.wire.FileOps.LOOKUPP;
import static pgnfs.wire.FileOps.PUTROOTFH;
import static pgnfs.wire.FileOps.lookup;
import static pgnfs.wire.FileOps.mkdir;
import static pgnfs.wire.FileOps.putfh;
import static pgnfs.wire.FileOps.readdir;
import static pgnfs.wire.FileOps.secinfo;
import static pgnfs.wire.Nfs4Status.ACCESS;
import static pgnfs.wire.Nfs4Status.NOENT;
import static pgnfs.wire.Nfs4Status.OK;
import static pgnfs.wire.Nfs4Status.ROFS;
import static pgnfs.wire.Nfs4Status.STALE;

import com.google.common.net.InetAddresses;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import pgnfs.access.identity.Credential;
import pgnfs.access.identity.Origin;
import pgnfs.admin.ClaimSnapshots;
import pgnfs.admin.Claims;
import pgnfs.admin.Claims.Claim;
import pgnfs.admin.VolumeChange;
import pgnfs.base.Bytes;
import pgnfs.export.Exports;
import pgnfs.export.Gatekeeper;
import pgnfs.fs.Caller;
import pgnfs.fs.MountKey;
import pgnfs.fs.MountTicket;
import pgnfs.fs.VolumeName;
import pgnfs.testing.Eventually;
import pgnfs.wire.Nfs3Client;
import pgnfs.wire.Nfs4Client;
import pgnfs.wire.Nfs4Reply;
import pgnfs.wire.Nfs4Status;
import pgnfs.xdr.XdrReader;

/** A claim is reached by its key, and in no other way, on every protocol. */
class ClaimKeyTest extends Nfs4Fixture {
  private static final String KEYS = "@keys *(rw,no_root_squash,insecure)\n";
  private static final String NAMES = "/ *(rw,no_root_squash,insecure)\n";
  private static final int DUMP = 2;
  private static final int EXPORT = 5;

  private final Claims claims = new Claims(storage.pool(), InstantSource.system());
  private Claim claim;

  @BeforeEach
  void makeClaim() {
    export(KEYS + NAMES);
    claim = create(null);
  }

  @Test
  void keyMountsWithNoRuleForTheAddress() throws IOException {
    export(KEYS);
    Bytes top = mount(claim);
    assertStatus(OK, client(2).send(putfh(top), mkdir("made")));
    try (var old = new Nfs3Client(service.address())) {
      assertThat(old.mount(claim.key().path())).isEqualTo(top);
      assertThat(old.mount(claim.key().path() + "/made")).isEqualTo(old.lookup(top, "made"));
      assertRefused(13, () -> old.mount("/" + volume));
      assertRefused(13, () -> old.getattr(root));
    }
    assertStatus(NOENT, look(volume));
    assertStatus(ACCESS, connect(0).send(putfh(root)));
    assertThat(listing()).isEmpty();
  }

  @Test
  void claimIsLikeNoVolumeToWhoeverHasOnlyItsName() throws IOException {
    String name = claim.name().value();
    export(KEYS + NAMES + "/" + name + " 127.0.0.1(rw,insecure)");
    for (String tried :
        List.of(name, "@" + name, claim.id(), MountKey.random().path().substring(1))) {
      assertStatus(NOENT, look(tried));
      assertStatus(NOENT, connect(0).send(PUTROOTFH, secinfo(tried)));
      try (var old = new Nfs3Client(service.address())) {
        assertRefused(2, () -> old.mount("/" + tried));
      }
    }
  }

  @Test
  void noListShowsAClaimOrItsKey() throws IOException {
    try (var old = new Nfs3Client(service.address())) {
      old.mount(claim.key().path());
      old.mount("/" + volume);
      assertThat(dumped(old)).containsExactly("/" + volume);
      assertThat(exported(old)).contains("/" + volume).noneMatch(path -> path.contains("team"));
    }
    assertThat(listing()).contains(volume).allMatch(name -> name.matches("data|v\\d+"));
    assertThat(claim.toString()).doesNotContain(claim.key().secret());
  }

  @Test
  void parentOfAClaimLeadsToNoOther() throws IOException {
    export(KEYS);
    Claim other = create(null);
    Bytes top = mount(claim);
    assertStatus(NOENT, connect(0).send(putfh(top), LOOKUPP, lookup(other.name().value())));
    try (var old = new Nfs3Client(service.address())) {
      assertThat(old.lookup(top, "..")).isEqualTo(top);
      assertThat(old.mount(claim.key().path() + "/../..")).isEqualTo(top);
    }
  }

  @Test
  void onlyTheRuleForKeysAppliesToAClaim() throws IOException {
    Bytes top = mount(claim);
    export(NAMES + "@keys *(ro,insecure)");
    assertStatus(ROFS, client(1).send(putfh(top), mkdir("made")));

    export(NAMES + "@keys 10.0.0.0/8(rw)");
    assertStatus(NOENT, look(claim.key().path().substring(1)));
    assertStatus(ACCESS, connect(0).send(putfh(top)));

    // The server has yet to read the volume's row when this handle comes.
    restart();
    assertStatus(ACCESS, connect(0).send(putfh(top)));
    export(KEYS);
    assertStatus(OK, connect(0).send(putfh(top)));
  }

  @ParameterizedTest
  @CsvSource({"-7, NOENT", "-4, OK", "0, OK", "4, OK", "7, NOENT"})
  void ticketStandsForTheKeyForAFewMinutes(int minutes, Nfs4Status status) {
    var ticket = MountTicket.of(claim.key(), Instant.now().plus(Duration.ofMinutes(minutes)));
    assertStatus(status, show(client(1), ticket));
  }

  @Test
  void ticketCannotBeRenewedOrTurnedToAnotherClaim() {
    var old = MountTicket.of(claim.key(), Instant.now().minus(Duration.ofHours(1)));
    var renewed = new MountTicket(old.keyId(), old.minute() + 60, old.nonce(), old.signature());
    var own = MountTicket.of(create(null).key(), Instant.now());
    var turned = new MountTicket(old.keyId(), own.minute(), own.nonce(), own.signature());
    assertStatus(NOENT, show(client(1), renewed));
    assertStatus(NOENT, show(client(1), turned));
  }

  @Test
  void ticketThatANodeHasUsedIsWorthlessToOthers() throws IOException {
    var ticket = MountTicket.of(claim.key(), Instant.now());
    Nfs4Client node = client(2);
    assertStatus(Nfs4Status.OK, show(node, ticket));

    assertStatus(NOENT, show(client(2), ticket));
    assertStatus(NOENT, show(client(0), ticket));
    try (var old = new Nfs3Client(service.address())) {
      assertThatThrownBy(() -> old.mount(ticket.path())).hasMessage("2");
    }
    assertStatus(Nfs4Status.OK, show(node, ticket));
    assertStatus(Nfs4Status.OK, show(client(2), MountTicket.of(claim.key(), Instant.now())));
  }

  @Test
  void claimMountsWhereAnExportIsTheRoot() {
    export(KEYS + "/" + volume + " *(fsid=0)");

    assertStatus(Nfs4Status.OK, show(client(2), MountTicket.of(claim.key(), Instant.now())));
  }

  private static Nfs4Reply show(Nfs4Client client, MountTicket ticket) {
    return client.send(PUTROOTFH, lookup(ticket.path().substring(1)));
  }

  @Test
  void nfs3LocksAreRefusedOnAClaim() throws IOException {
    try (var old = new Nfs3Client(service.address())) {
      assertThat(testLock(old, old.create(root, "file"))).isZero();
      assertThat(testLock(old, old.create(mount(claim), "file"))).isNotZero();
    }
  }

  @Test
  void ruleForKeysLetsNobodyActForAMachineThatAnAddressAdmits() {
    Exports rules =
        Exports.parse(List.of(new Exports.Source("the test", KEYS + "/old 10.0.0.1(rw)")));
    Origin node = new Origin(InetAddresses.forString("10.0.0.1"), true, Origin.Channel.NONE);
    Origin pod = new Origin(InetAddresses.forString("10.0.0.2"), true, Origin.Channel.NONE);
    assertThat(rules.covers(pod, node)).isFalse();
    assertThat(rules.covers(node, pod)).isTrue();

    // This decides whose notice of a restart ends NFSv3 locks.
    var gatekeeper = new Gatekeeper(() -> rules);
    var user = new Credential.Sys(Bytes.EMPTY, Caller.ROOT);
    assertThat(gatekeeper.admitsPortAnywhere(node, user)).isTrue();
    assertThat(gatekeeper.admitsPortAnywhere(pod, user)).isFalse();
    assertThat(
            gatekeeper.admitsPortAnywhere(new Origin(node.address(), false, node.channel()), user))
        .isFalse();
  }

  @Test
  void keyOutlastsARename() {
    Bytes top = mount(claim);
    storage.catalog().rename(claim.name(), new VolumeName("team.renamed"));
    assertThat(mount(claim)).isEqualTo(top);
    assertStatus(NOENT, look("team.renamed"));
  }

  @Test
  void cloneHasAKeyAndHandlesOfItsOwn() {
    Claim clone = create(new Claims.Source(false, claim.id()));
    assertThat(clone.key()).isNotEqualTo(claim.key());
    assertStatus(OK, client(1).send(putfh(mount(clone)), mkdir("made")));
    assertStatus(NOENT, client(1).send(putfh(mount(claim)), lookup("made")));
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void keyAndHandlesEndWithTheClaim(boolean hasSnapshot) {
    Bytes top = mount(claim);
    if (hasSnapshot) {
      new ClaimSnapshots(storage.pool(), InstantSource.system())
          .take(claim.id(), claim.id(), "kept");
    }
    claims.delete(claim.id());

    assertStatus(NOENT, look(claim.key().path().substring(1)));
    Eventually.await("the handle is stale", () -> connect(0).send(putfh(top)).status() == STALE);
    List<String> left =
        storage.catalog().list().stream()
            .map(each -> each.name().value())
            .filter(name -> name.startsWith(claim.name().value()))
            .toList();
    assertThat(left).hasSize(hasSnapshot ? 1 : 0).allMatch(name -> look(name).status() == NOENT);
    assertThat(listing()).noneMatch(left::contains);
  }

  private Claim create(Claims.Source source) {
    String id = "pvc-" + UUID.randomUUID();
    return claims.create(
        new Claims.Request(id, "team." + id, "default", VolumeChange.NONE, null, source, ""));
  }

  private Bytes mount(Claim wanted) {
    return look(wanted.key().path().substring(1)).get(GETFH);
  }

  private Nfs4Reply look(String name) {
    return connect(0).send(PUTROOTFH, lookup(name), GETFH);
  }

  private List<String> listing() {
    var list = readdir(0, 100_000);
    return connect(0).send(PUTROOTFH, list).get(list).names();
  }

  /** Returns the status of NLM's TEST for an exclusive lock on the whole file. */
  private static int testLock(Nfs3Client old, Bytes file) throws IOException {
    XdrReader in =
        old.rpc()
            .call(
                100_021,
                4,
                1,
                out -> {
                  out.writeString("cookie")
                      .writeBoolean(true)
                      .writeString("host")
                      .writeOpaque(file);
                  out.writeString("owner").writeInt(1).writeLong(0).writeLong(0);
                });
    in.readOpaque();
    return in.readInt();
  }

  private static List<String> dumped(Nfs3Client old) throws IOException {
    XdrReader in = old.rpc().call(Nfs3Client.MOUNT, 3, DUMP, out -> {});
    var paths = new ArrayList<String>();
    while (in.readBoolean()) {
      in.readOpaque();
      paths.add(in.readOpaque().toString());
    }
    return paths;
  }

  private static List<String> exported(Nfs3Client old) throws IOException {
    XdrReader in = old.rpc().call(Nfs3Client.MOUNT, 3, EXPORT, out -> {});
    var paths = new ArrayList<String>();
    while (in.readBoolean()) {
      paths.add(in.readOpaque().toString());
      while (in.readBoolean()) {
        in.readOpaque();
      }
    }
    return paths;
  }

  private static void assertRefused(int status, ThrowingCallable call) {
    assertThatThrownBy(call).isInstanceOf(Nfs3Client.Failure.class).hasMessage("%d", status);
  }
}
