package pgnfs.nfs4;

import static org.assertj.core.api.Assertions.assertThat;
import static pgnfs.wire.FileOps.GETFH;
import static pgnfs.wire.FileOps.SAVE;
import static pgnfs.wire.FileOps.link;
import static pgnfs.wire.FileOps.lookup;
import static pgnfs.wire.FileOps.mkdir;
import static pgnfs.wire.FileOps.putfh;
import static pgnfs.wire.FileOps.remove;
import static pgnfs.wire.FileOps.rename;
import static pgnfs.wire.FileOps.symlink;
import static pgnfs.wire.Nfs4Status.BADSESSION;
import static pgnfs.wire.Nfs4Status.NOENT;
import static pgnfs.wire.Nfs4Status.OK;

import com.google.common.collect.ObjectArrays;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import pgnfs.base.Bytes;
import pgnfs.wire.Nfs4Client;
import pgnfs.wire.Nfs4Connection;
import pgnfs.wire.Nfs4Reply;
import pgnfs.wire.Op;

/** A request that is sent again to the next process gets its first answer. */
class AnsweredOnceTest extends Nfs4Fixture {
  @ParameterizedTest
  @ValueSource(ints = {0, 1, 2})
  void everyChangeToNamesSucceedsAgainAndIsMadeOnce(int minor) throws IOException {
    Nfs4Client client = client(minor);
    Bytes file = client.follow(root, symlink("file", "to"));
    client.on(root, mkdir("removed"));
    client.on(root, mkdir("old"));
    List<Op<?>[]> requests =
        List.of(
            request(client, putfh(root), mkdir("directory"), GETFH),
            request(client, putfh(file), SAVE, putfh(root), link("twin")),
            request(client, putfh(root), remove("removed")),
            request(client, putfh(root), SAVE, putfh(root), rename("old", "new")));
    for (int xid = 0; xid < requests.size(); xid++) {
      assertStatus(OK, client.connection().sendAs(xid, requests.get(xid)));
    }
    Bytes made = client.follow(root, lookup("directory"));
    client.on(root, mkdir("removed"));

    restart();

    Nfs4Connection next = connect(minor);
    assertThat(next.sendAs(0, requests.get(0)).get(GETFH)).isEqualTo(made);
    for (int xid = 1; xid < requests.size(); xid++) {
      assertStatus(OK, next.sendAs(xid, requests.get(xid)));
    }
    assertStatus(OK, client(minor).send(putfh(root), lookup("removed")));
  }

  @Test
  void lostSessionCarriesOutNothingNew() throws IOException {
    Nfs4Client client = client(1);
    Op<?>[] answered = request(client, putfh(root), mkdir("first"));
    assertStatus(OK, client.connection().send(answered));
    Op<?>[] lost = request(client, putfh(root), mkdir("second"));

    restart();

    for (Op<?>[] request : List.of(lost, ObjectArrays.<Op<?>>concat(answered, mkdir("second")))) {
      Nfs4Reply reply = connect(1).send(request);
      assertStatus(BADSESSION, reply);
      assertThat(reply.results()).isEmpty();
    }
    assertStatus(BADSESSION, connect(1).as(USER).send(answered));
    assertStatus(NOENT, client(1).send(putfh(root), lookup("second")));
  }

  private static Op<?>[] request(Nfs4Client client, Op<?>... ops) {
    return client.minorVersion() == 0
        ? ops
        : ObjectArrays.<Op<?>>concat(client.nextSequence(), ops);
  }
}
