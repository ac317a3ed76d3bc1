package pgnfs.nfs4;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static pgnfs.wire.Fattr.ACL;
import static pgnfs.wire.Fattr.ACLSUPPORT;
import static pgnfs.wire.Fattr.MODE;
import static pgnfs.wire.Fattr.MODE_UMASK;
import static pgnfs.wire.Fattr.attribute;
import static pgnfs.wire.FileOps.access;
import static pgnfs.wire.FileOps.create;
import static pgnfs.wire.FileOps.nverify;
import static pgnfs.wire.FileOps.readdir;
import static pgnfs.wire.FileOps.setattr;
import static pgnfs.wire.FileOps.verify;
import static pgnfs.wire.Nfs4Status.ACCESS;
import static pgnfs.wire.Nfs4Status.ATTRNOTSUPP;
import static pgnfs.wire.Nfs4Status.BADOWNER;
import static pgnfs.wire.Nfs4Status.BADXDR;
import static pgnfs.wire.Nfs4Status.FBIG;
import static pgnfs.wire.Nfs4Status.INVAL;
import static pgnfs.wire.Nfs4Status.NOT_SAME;
import static pgnfs.wire.Nfs4Status.SAME;
import static pgnfs.wire.Op.xdr;
import static pgnfs.wire.StateOps.BOTH;
import static pgnfs.wire.StateOps.NONE;
import static pgnfs.wire.StateOps.READ;
import static pgnfs.wire.StateOps.WRITE;
import static pgnfs.wire.StateOps.exclusive;
import static pgnfs.wire.StateOps.existing;
import static pgnfs.wire.StateOps.unchecked;
import static pgnfs.wire.Stateid.ANONYMOUS;

import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import pgnfs.base.Bytes;
import pgnfs.wire.Fattr;
import pgnfs.wire.Nfs3Client;
import pgnfs.wire.Nfs4Client;
import pgnfs.wire.Nfs4Status;
import pgnfs.wire.OpenFile;

/** The attributes acl and aclsupport (RFC 8881 6.2.1), encoded here without the server's codec. */
class AclTest extends Nfs4Fixture {
  private static final int ALLOW = 0;
  private static final int DENY = 1;
  private static final int INHERIT = 0x3;
  private static final int GROUP = 0x40;
  private static final int RW = 0x7;
  private static final int RWX = 0x27;

  private static final Bytes OWNERS = xdr(ALLOW, 0, RW, "OWNER@");
  private static final Fattr SHARED =
      acl(OWNERS, xdr(DENY, 0, 0x1, "4294967295"), xdr(ALLOW, GROUP, 0x1, "1000"));

  private Nfs4Client client;
  private Bytes file;

  private static Fattr acl(Bytes... entries) {
    return attribute(ACL, entries.length, Bytes.concat(List.of(entries)));
  }

  @BeforeEach
  void createFile() {
    client = client(2);
    file = openFile(client).handle();
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1, 2})
  void listIsReadBackComparedAndListed(int minor) {
    Nfs4Client other = client(minor);
    assertThat(other.on(file, setattr(ANONYMOUS, SHARED))).containsExactly(ACL);
    assertHas(other, file, SHARED.and(ACLSUPPORT, 3).and(MODE, 0600));
    other.on(file, verify(SHARED));
    assertFails(SAME, () -> other.on(file, nverify(SHARED)));
    assertFails(NOT_SAME, () -> other.on(file, verify(acl(OWNERS))));
    assertThat(other.on(root, readdir(0, 4096, ACL)).entries().get(0).attributes())
        .isEqualTo(SHARED);
  }

  @Test
  void fileWithoutAListShowsThatOfItsMode() {
    assertHas(
        client,
        file,
        acl(
            xdr(ALLOW, 0, 0x16019f, "OWNER@"),
            xdr(ALLOW, 0, 0x120089, "GROUP@"),
            xdr(ALLOW, 0, 0x120089, "EVERYONE@")));
  }

  @Test
  void flagsThatMeanNothingHereAreCleared() {
    client.on(file, setattr(ANONYMOUS, acl(xdr(ALLOW, GROUP | 0x80, RW, "GROUP@"))));
    assertHas(client, file, acl(xdr(ALLOW, 0, RW, "GROUP@")));
  }

  @Test
  void longestListTravelsBothWays() {
    Bytes[] entries = new Bytes[320];
    Arrays.fill(entries, xdr(ALLOW, 0, RW, "EVERYONE@"));
    Arrays.fill(entries, 0, 128, xdr(ALLOW, 0, RW, "4294967295"));
    client.on(file, setattr(ANONYMOUS, acl(entries)));
    assertHas(client, file, acl(entries));
  }

  @Test
  void whatCannotBeKeptIsRefusedWithItsReason() {
    Map<Nfs4Status, List<Fattr>> refused =
        Map.of(
            BADOWNER,
            Stream.of("alice@example.org", "INTERACTIVE@", "4294967296", "-1", "", "0".repeat(300))
                .map(who -> acl(xdr(ALLOW, 0, RW, who)))
                .toList(),
            ATTRNOTSUPP,
            List.of(
                acl(xdr(2, 0x10, RW, "7")), // An audit.
                acl(xdr(DENY, 0, 0x80, "7")),
                acl(xdr(ALLOW, INHERIT, RW, "7"))),
            INVAL,
            List.of(acl(xdr(ALLOW, 0x10, RW, "7")), acl(xdr(ALLOW, 0, 1 << 21, "7"))),
            FBIG,
            List.of(attribute(ACL, 321), attribute(ACL, -1)),
            BADXDR,
            List.of(attribute(ACL, 2, OWNERS), attribute(ACL, 1, ALLOW, 0, RW, Integer.MAX_VALUE)));
    refused.forEach(
        (status, lists) ->
            lists.forEach(
                sent -> assertFails(status, () -> client.on(file, setattr(ANONYMOUS, sent)))));
    assertHas(client, file, attribute(MODE, 0644));
  }

  @Test
  void openAndAccessFollowTheListOnBothVersions() throws IOException {
    client.on(file, setattr(ANONYMOUS, acl(xdr(ALLOW, 0, 0x4, "1000"))));
    client.connection().as(USER);
    assertThat(client.on(file, access(0x1ff))).isEqualTo(xdr(0x1ed, 0x8));
    assertFails(ACCESS, () -> client.open(root, existing(FILE), READ, NONE));
    OpenFile log = client.open(root, existing(FILE), WRITE, NONE).write(0, "one");
    assertFails(ACCESS, () -> log.write(0, "two"));

    try (var old = new Nfs3Client(service.address())) {
      assertThat(old.as(USER).access(file, 0x3f)).isEqualTo(0x8);
      assertThat(old.write(file, 3, Bytes.utf8("two"), 2).count()).isEqualTo(3);
      assertThatThrownBy(() -> old.read(file, 0, 1)).isInstanceOf(Nfs3Client.Failure.class);
    }
  }

  @Test
  void newFilesTakeAListOrInheritOneInPlaceOfTheUmask() {
    Fattr team = acl(xdr(ALLOW, INHERIT, RWX, "OWNER@"), xdr(ALLOW, INHERIT, RWX, "1000"));
    Bytes parent = client.follow(root, create(xdr(2), "team", team));
    Bytes child = client.follow(parent, create(xdr(2), "d", attribute(MODE_UMASK, 0777, 077)));
    assertHas(client, child, team.and(MODE, 0700));
    assertHas(client, client.open(parent, exclusive("a", 1, SHARED), BOTH, NONE).handle(), SHARED);

    Fattr masked = attribute(MODE_UMASK, 0666, 077);
    Bytes inherits = client.open(parent, unchecked("b", masked), BOTH, NONE).handle();
    Bytes cut = client.open(parent, unchecked("c", attribute(MODE, 0640)), BOTH, NONE).handle();
    client.connection().as(USER);
    assertThat(client.on(inherits, access(0x2d))).isEqualTo(xdr(0x2d, 0xd));
    assertThat(client.on(cut, access(0x2d))).isEqualTo(xdr(0x2d, 0x1));
  }
}
