package pgnfs.nfs3;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.List;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import pgnfs.base.Bytes;
import pgnfs.cli.service.ServiceFixture;
import pgnfs.fs.Caller;
import pgnfs.wire.Nfs3Client;
import pgnfs.wire.Nfs3Client.Procedure;
import pgnfs.wire.RpcClient;
import pgnfs.xdr.XdrReader;
import pgnfs.xdr.XdrWriter;

/** A call that is sent again to the next process gets its first answer. */
class AnsweredOnceTest extends ServiceFixture {
  private static final int OK = 0;

  private record Call(int xid, Procedure procedure, Consumer<XdrWriter> arguments) {}

  @Test
  void everyChangeToNamesSucceedsAgainAndIsMadeOnce() throws IOException {
    Bytes file = client.create(root, "file");
    client.create(root, "removed");
    client.create(root, "old");
    client.mkdir(root, "empty", 0755);
    List<Call> calls =
        List.of(
            mkdir(1, "directory"),
            new Call(
                2,
                Procedure.CREATE,
                out -> name(out, "guarded").writeInt(1).writeFixed(Nfs3Client.UNSET)),
            new Call(
                3,
                Procedure.SYMLINK,
                out -> name(out, "link").writeFixed(Nfs3Client.UNSET).writeString("to")),
            new Call(4, Procedure.LINK, out -> name(out.writeOpaque(file), "twin")),
            new Call(5, Procedure.REMOVE, out -> name(out, "removed")),
            new Call(6, Procedure.RMDIR, out -> name(out, "empty")),
            new Call(7, Procedure.RENAME, out -> name(name(out, "old"), "new")));
    for (Call call : calls) {
      assertThat(send(call).readInt()).isEqualTo(OK);
    }
    // A second removal or rename would succeed too, and take these.
    client.create(root, "removed");
    client.create(root, "old");
    Nfs3Client.Stat before = client.getattr(root);

    restart();

    for (Call call : calls) {
      assertThat(send(call).readInt()).as("%s", call.procedure()).isEqualTo(OK);
    }
    assertThat(client.getattr(root)).isEqualTo(before);
  }

  @Test
  void creationGivesItsFirstHandleEvenIfTheFileHasGone() throws IOException {
    Call call = mkdir(1, "directory");
    Bytes made = handleOf(send(call));
    restart();
    assertThat(handleOf(send(call))).isEqualTo(made);
    client.rmdir(root, "directory");

    restart();

    assertThat(handleOf(send(call))).isEqualTo(made);
    assertFails(NOENT, () -> client.lookup(root, "directory"));
  }

  @Test
  void anotherCallOrAnotherUserIsNotTakenForARetransmission() throws IOException {
    send(mkdir(1, "directory"));

    restart();

    assertThat(send(mkdir(2, "directory")).readInt()).isEqualTo(EXIST);
    client.as(Caller.of(7, 7));
    assertThat(send(mkdir(1, "directory")).readInt()).isEqualTo(EXIST);
    send(mkdir(1, "other"));
    client.lookup(root, "other");
  }

  @Test
  void callThatWasRefusedIsRunAgain() throws IOException {
    client.mkdir(root, "directory", 0755);
    assertThat(send(mkdir(1, "directory")).readInt()).isEqualTo(EXIST);

    restart();

    assertThat(send(mkdir(1, "directory")).readInt()).isEqualTo(EXIST);
  }

  private Call mkdir(int xid, String name) {
    return new Call(xid, Procedure.MKDIR, out -> name(out, name).writeFixed(Nfs3Client.UNSET));
  }

  private XdrWriter name(XdrWriter out, String name) {
    return out.writeOpaque(root).writeString(name);
  }

  private XdrReader send(Call call) throws IOException {
    RpcClient rpc = client.rpc();
    rpc.send(
        rpc.message(call.xid(), Nfs3Client.NFS, 3, call.procedure().ordinal(), call.arguments()));
    return rpc.results(call.xid());
  }

  private static Bytes handleOf(XdrReader reply) {
    assertThat(reply.readInt()).isEqualTo(OK);
    return reply.readOptional(XdrReader::readOpaque);
  }
}
