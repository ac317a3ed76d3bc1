package pgnfs.nfs4;

import static pgnfs.wire.Fattr.ACL;
import static pgnfs.wire.Fattr.OWNER;
import static pgnfs.wire.Fattr.OWNER_GROUP;
import static pgnfs.wire.Fattr.attribute;
import static pgnfs.wire.FileOps.create;
import static pgnfs.wire.FileOps.setattr;
import static pgnfs.wire.Nfs4Status.BADOWNER;
import static pgnfs.wire.Op.xdr;
import static pgnfs.wire.StateOps.BOTH;
import static pgnfs.wire.StateOps.NONE;
import static pgnfs.wire.StateOps.unchecked;
import static pgnfs.wire.Stateid.ANONYMOUS;

import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import pgnfs.base.Bytes;
import pgnfs.wire.Fattr;
import pgnfs.wire.Nfs4Client;

/** Users and groups by name, as Linux sends them on a Kerberos mount. */
class OwnerNamesTest extends KerberosFixture {
  private static final int GROUP = 0x40;

  private Nfs4Client client;
  private Bytes file;

  @BeforeEach
  void createAlicesFile() {
    export("/ *(sec=krb5:krb5i:krb5p:sys,rw)");
    client = as(ALICE, machine(1));
    file =
        client
            .open(root, unchecked(FILE, attribute(OWNER, "alice@localdomain")), BOTH, NONE)
            .handle();
  }

  @Test
  void namesAreThoseOfTheTableAndOfTheMachine() {
    client.on(file, setattr(ANONYMOUS, attribute(OWNER, "alice@pgnfs.test")));
    Fattr named = acl("bob@localdomain", "root@localdomain", "root@localdomain");
    client.on(file, setattr(ANONYMOUS, named));

    Fattr numbered = acl("1001", "0", "0");
    assertHas(client, file, numbered.and(OWNER, "1000"));
    assertHas(client, client.follow(root, create(xdr(2), "d", named)), numbered);
  }

  @Test
  void unknownNameIsRefused() {
    for (String name :
        List.of("no-such-name@localdomain", "alice", "alice@", "@x", "-u@x", "0@x")) {
      assertFails(BADOWNER, () -> client.on(file, setattr(ANONYMOUS, attribute(OWNER, name))));
      assertFails(
          BADOWNER, () -> client.on(file, setattr(ANONYMOUS, attribute(OWNER_GROUP, name))));
    }
  }

  @Test
  void nameIsRefusedWithoutKerberos() {
    as(IMPOSTOR, client);
    assertFails(
        BADOWNER, () -> client.on(file, setattr(ANONYMOUS, attribute(OWNER, "alice@localdomain"))));
  }

  private static Fattr acl(String user, String account, String group) {
    return attribute(
        ACL,
        4,
        xdr(0, 0, 7, "OWNER@"),
        xdr(0, 0, 1, user),
        xdr(0, 0, 1, account),
        xdr(0, GROUP, 1, group));
  }
}
