package pgnfs.nfs3;

import static org.assertj.core.api.Assertions.assertThat;
import static pgnfs.wire.Nfs3Client.UNSET;
import static pgnfs.wire.RpcClient.words;

import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import pgnfs.base.Bytes;
import pgnfs.cli.service.ServiceFixture;
import pgnfs.wire.Nfs3Client;
import pgnfs.wire.Nfs3Client.Procedure;
import pgnfs.wire.Nfs3Client.Stat;
import pgnfs.wire.RpcClient;
import pgnfs.xdr.XdrReader;

class NameProceduresTest extends ServiceFixture {
  @Test
  void lookupKnowsDotAndDotDot() throws IOException {
    Bytes directory = client.mkdir(root, "d", 0700);
    Bytes file = client.create(directory, "a");
    assertThat(client.lookup(directory, "a")).isEqualTo(file);
    assertThat(client.lookup(directory, ".")).isEqualTo(directory);
    assertThat(client.lookup(directory, "..")).isEqualTo(root);
    assertThat(client.lookup(root, "..")).isEqualTo(root);
    assertFails(NOTDIR, () -> client.lookup(file, "."));
    assertFails(ACCES, () -> client.as(USER).lookup(directory, "."));
  }

  @Test
  void lookupOfAMissingNameStillDescribesTheDirectory() throws IOException {
    XdrReader in =
        client.rpc().call(Nfs3Client.NFS, 3, 3, out -> out.writeOpaque(root).writeString("a"));
    assertThat(in.readInt()).isEqualTo(NOENT);
    assertThat(Stat.readPostOp(in)).isEqualTo(client.getattr(root));
  }

  @ParameterizedTest
  @ValueSource(strings = {".", ".."})
  void dotsCannotBeMadeRemovedOrMoved(String dots) throws IOException {
    Bytes file = client.create(root, "a");
    assertFails(EXIST, () -> client.create(root, dots));
    assertFails(EXIST, () -> client.mkdir(root, dots, 0755));
    assertFails(EXIST, () -> client.link(file, root, dots));
    assertFails(ACCES, () -> client.remove(root, dots));
    assertFails(ACCES, () -> client.rmdir(root, dots));
    assertFails(PERM, () -> client.rename(root, dots, root, "b"));
    assertFails(PERM, () -> client.rename(root, "a", root, dots));
  }

  @Test
  void impossibleNamesAreRefused() {
    assertFails(ACCES, () -> client.create(root, ""));
    assertFails(ACCES, () -> client.create(root, "a/b"));
    assertFails(NAMETOOLONG, () -> client.create(root, "x".repeat(256)));
    assertFails(NAMETOOLONG, () -> client.lookup(root, "x".repeat(100_000)));
  }

  @Test
  void createModesDifferOnANameThatIsTaken() throws IOException {
    Bytes file = client.make(Procedure.CREATE, root, "a", words(2, 7, 8));
    assertThat(client.getattr(file).mode()).isEqualTo(0600);
    assertThat(client.make(Procedure.CREATE, root, "a", words(2, 7, 8))).isEqualTo(file);
    assertFails(EXIST, () -> client.make(Procedure.CREATE, root, "a", words(2, 7, 9)));
    assertFails(EXIST, () -> client.create(root, "a"));
    assertThat(client.make(Procedure.CREATE, root, "a", words(0), UNSET)).isEqualTo(file);
  }

  @Test
  void everyTypeOfFileCanBeMade() throws IOException {
    for (int type : List.of(3, 4)) {
      Bytes node = client.make(Procedure.MKNOD, root, "n" + type, words(type), UNSET, words(8, -1));
      assertThat(client.getattr(node))
          .extracting(Stat::type, Stat::device)
          .containsExactly(type, 0x8_ffff_ffffL);
    }
    for (int type : List.of(6, 7)) {
      Bytes node = client.make(Procedure.MKNOD, root, "n" + type, words(type), UNSET);
      assertThat(client.getattr(node).type()).isEqualTo(type);
    }
    assertFails(BADTYPE, () -> client.make(Procedure.MKNOD, root, "regular", words(1)));

    Bytes link = client.symlink(root, "link", "../target");
    assertThat(client.getattr(link).type()).isEqualTo(5);
    assertThat(client.readlink(link)).isEqualTo(Bytes.utf8("../target"));
  }

  @Test
  void handleFollowsItsFileUntilTheLastNameIsGone() throws IOException {
    Bytes directory = client.mkdir(root, "d", 0755);
    Bytes file = client.create(root, "a");
    assertThat(client.link(file, root, "b").links()).isEqualTo(2);
    assertThat(client.rename(root, "a", directory, "c"))
        .extracting(Nfs3Client.Change::after)
        .containsExactly(client.getattr(root), client.getattr(directory));
    client.remove(root, "b");
    assertThat(client.lookup(directory, "c")).isEqualTo(file);
    client.remove(directory, "c");
    assertFails(STALE, () -> client.read(file, 0, 1));
  }

  @Test
  void removeAndRmdirEachTakeTheirOwnType() throws IOException {
    Bytes directory = client.mkdir(root, "d", 0755);
    client.create(directory, "a");
    assertFails(ISDIR, () -> client.remove(root, "d"));
    assertFails(NOTEMPTY, () -> client.rmdir(root, "d"));
    assertFails(NOTDIR, () -> client.rmdir(directory, "a"));
    client.remove(directory, "a");
    assertThat(client.rmdir(root, "d").after().links()).isEqualTo(2);
  }

  @Test
  void namesDoNotCrossVolumes() throws IOException {
    Bytes other = client.mount("/" + newVolume().name());
    Bytes file = client.create(root, "a");
    assertFails(XDEV, () -> client.rename(root, "a", other, "a"));
    assertFails(XDEV, () -> client.link(file, other, "a"));
  }

  @Test
  void retransmittedRemoveSucceedsAndSparesTheNextFileOfThatName() throws IOException {
    client.create(root, "a");
    Bytes remove =
        client
            .rpc()
            .message(1, Nfs3Client.NFS, 3, 12, out -> out.writeOpaque(root).writeString("a"));
    client.rpc().send(remove);
    Bytes reply = client.rpc().receive();
    Bytes next = client.create(root, "a");
    try (var reconnected = new RpcClient(service.address())) {
      reconnected.send(remove);
      assertThat(reconnected.receive()).isEqualTo(reply);
    }
    assertThat(client.lookup(root, "a")).isEqualTo(next);
  }
}
