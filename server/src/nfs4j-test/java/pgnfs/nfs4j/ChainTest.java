package pgnfs.nfs4j;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import pgnfs.base.Bytes;
import pgnfs.fs.AttributeUpdate;
import pgnfs.fs.Caller;
import pgnfs.fs.FileSystem;
import pgnfs.fs.Name;
import pgnfs.fs.NewFile;
import pgnfs.wire.FileOps;
import pgnfs.wire.Nfs3Client;
import pgnfs.wire.Nfs4Client;
import pgnfs.wire.Nfs4Status;
import pgnfs.wire.Op;
import pgnfs.wire.OpenFile;
import pgnfs.wire.RpcClient;
import pgnfs.wire.Stateid;
import pgnfs.xdr.XdrReader;

/** What the RPC chain promises, with nfs4j behind it. */
class ChainTest extends EngineFixture {
  private static final int HUGE = Integer.MAX_VALUE - 16;
  private static final int GARBAGE_ARGS = 4;

  @Test
  void lengthThatTheCallDoesNotHoldIsGarbage() throws IOException {
    RpcClient rpc = client.rpc();
    rpc.send(rpc.message(1, Nfs3Client.NFS, 3, 1, out -> out.writeInt(HUGE)));
    assertThat(rpc.receive()).isEqualTo(RpcClient.words(1, 1, 0, 0, 0, GARBAGE_ARGS));
  }

  @Test
  void countThatACompoundDoesNotHoldIsBadXdr() {
    Nfs4Client sender = client4(2);
    assertFails(Nfs4Status.BADXDR, () -> sender.on(root, Op.of(9, 0, HUGE)));
    // An owner whose length lies inside the attributes' values, which nfs4j decodes by itself.
    Op<Bytes> setOwner = Op.of(34, 0, Stateid.ANONYMOUS, 2, 0, 1 << 4, 4, HUGE);
    assertFails(Nfs4Status.BADXDR, () -> sender.on(root, setOwner));
  }

  @Test
  void hugeReadIsAShortOne() throws IOException {
    Bytes file = create("file", 0644);
    volume.setAttributes(Caller.ROOT, stored("file").id(), AttributeUpdate.NONE.withSize(1L << 33));
    assertThat(client.read(file, 0, -1).count()).isEqualTo(FileSystem.MAX_TRANSFER);

    assertThat(client4(2).on(file, FileOps.read(Stateid.ANONYMOUS, 0, HUGE)).text().length())
        .isEqualTo(FileSystem.MAX_TRANSFER);
  }

  @Test
  void paddingIsZero() throws IOException {
    Bytes file = create("file", 0644);
    assertThat(write(file, Bytes.utf8("abcd"))).isZero();
    assertThat(client4(2).on(file, Op.of(25, 12, Stateid.ANONYMOUS, 0L, 1)))
        .isEqualTo(RpcClient.words(0, 1, 'a' << 24));
  }

  @Test
  void retransmittedRemoveGetsTheFirstReply() throws IOException {
    create("file", 0644);
    RpcClient rpc = client.rpc();
    Bytes remove =
        rpc.message(7, Nfs3Client.NFS, 3, 12, out -> out.writeOpaque(root).writeString("file"));
    for (int turn = 0; turn < 2; turn++) {
      rpc.send(remove);
      assertThat(rpc.results(7).readInt()).isZero();
    }
  }

  @Test
  void writeIsUnstableAndCarriesStoragesVerifier() throws IOException {
    Bytes file = create("file", 0644);
    XdrReader write =
        call3(7, file, out -> out.writeLong(0).writeInt(1).writeInt(0).writeString("x"));
    write.readFixed(write.remaining() - 12);
    XdrReader commit = call3(21, file, out -> out.writeLong(0).writeInt(0));
    commit.readFixed(commit.remaining() - 8);

    assertThat(write.readInt()).isZero();
    assertThat(List.of(write.readLong(), commit.readLong()))
        .containsOnly(volume.commit(stored("file").id()).verifier());
  }

  @Test
  void verifierOfNfs4IsStoragesToo() {
    Nfs4Client writer = client4(1);
    OpenFile file = open(writer, "file");
    long written = writer.on(file.handle(), FileOps.write(file.id(), 0, "x"));

    assertThat(List.of(written, writer.on(file.handle(), FileOps.commit())))
        .containsOnly(volume.commit(stored("file").id()).verifier());
  }

  @Test
  void listingCrossesPagesAndReplies() throws IOException {
    List<String> names = new ArrayList<>(List.of(".", ".."));
    for (int i = 0; i < 300; i++) {
      names.add("file" + i);
      volume.create(
          Caller.ROOT, volume.root(), Name.of("file" + i), NewFile.REGULAR, AttributeUpdate.NONE);
    }
    Nfs3Client.Entries first = client.readdir(root, 0, 6000);
    long cookie = first.entries().get(first.entries().size() - 1).cookie();
    Nfs3Client.Entries second = client.readdir(root, cookie, -1);

    assertThat(List.of(first.eof(), second.eof())).containsExactly(false, true);
    assertThat(Stream.concat(first.entries().stream(), second.entries().stream()))
        .map(entry -> entry.name().toString())
        .isEqualTo(names);
  }

  @Test
  void stoppedStorageGivesNoReply() throws IOException {
    storage.restart();
    RpcClient rpc = client.rpc();
    rpc.send(rpc.message(1, Nfs3Client.NFS, 3, 1, out -> out.writeOpaque(root)));
    assertThat(rpc.awaitClose()).isZero();
  }
}
