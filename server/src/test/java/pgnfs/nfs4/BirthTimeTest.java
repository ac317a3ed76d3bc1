package pgnfs.nfs4;

import static org.assertj.core.api.Assertions.assertThat;
import static pgnfs.wire.Fattr.MODE;
import static pgnfs.wire.Fattr.TIME_CREATE;
import static pgnfs.wire.Fattr.attribute;
import static pgnfs.wire.FileOps.create;
import static pgnfs.wire.FileOps.setattr;
import static pgnfs.wire.Nfs4Status.INVAL;
import static pgnfs.wire.Nfs4Status.PERM;
import static pgnfs.wire.Op.xdr;
import static pgnfs.wire.StateOps.BOTH;
import static pgnfs.wire.StateOps.NONE;
import static pgnfs.wire.StateOps.exclusive;
import static pgnfs.wire.StateOps.unchecked;
import static pgnfs.wire.Stateid.ANONYMOUS;

import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;
import pgnfs.base.Bytes;
import pgnfs.wire.Fattr;
import pgnfs.wire.Nfs4Client;

/** The attribute time_create, which macOS and FreeBSD set whenever a server has it. */
class BirthTimeTest extends Nfs4Fixture {
  private static final Fattr BORN = attribute(MODE, 0666).and(TIME_CREATE, 1_700_000_000L, 5);

  @Test
  void isStoredByEveryWayOfCreating() throws IOException {
    Nfs4Client client = client(1);
    List<Bytes> files =
        List.of(
            client.open(root, unchecked("a", BORN), BOTH, NONE).handle(),
            client.open(root, exclusive("b", 1, BORN), BOTH, NONE).write(0, "a").handle(),
            client.follow(root, create(xdr(2), "c", BORN)));
    restart();

    Nfs4Client later = client(1);
    files.forEach(file -> assertHas(later, file, BORN));
  }

  @Test
  void onlyTheOwnerSetsItAndOnlyToAValidTime() throws IOException {
    Nfs4Client client = client(0);
    Bytes file = client.open(root, unchecked(FILE, BORN), BOTH, NONE).handle();
    Fattr old = attribute(TIME_CREATE, -753_550_000L, 0);

    assertThat(client.on(file, setattr(ANONYMOUS, old))).containsExactly(TIME_CREATE);
    assertFails(
        INVAL,
        () -> client.on(file, setattr(ANONYMOUS, attribute(TIME_CREATE, 0L, 1_000_000_000))));
    client.connection().as(USER);
    assertFails(PERM, () -> client.on(file, setattr(ANONYMOUS, attribute(TIME_CREATE, 0L, 0))));
    restart();
    assertHas(client(0), file, old);
  }
}
