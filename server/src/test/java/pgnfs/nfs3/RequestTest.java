package pgnfs.nfs3;

import static org.assertj.core.api.Assertions.assertThat;
import static pgnfs.wire.Nfs3Client.UNSET;
import static pgnfs.wire.RpcClient.words;

import java.io.IOException;
import java.util.List;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import pgnfs.base.Bytes;
import pgnfs.cli.service.ServiceFixture;
import pgnfs.fs.VolumeId;
import pgnfs.handle.FileHandle;
import pgnfs.handle.Handles;
import pgnfs.wire.Nfs3Client;
import pgnfs.wire.Nfs3Client.Procedure;
import pgnfs.wire.Nfs3Client.Stat;
import pgnfs.wire.RpcClient;

/** What holds for every procedure: handles are verified, and export rules apply. */
class RequestTest extends ServiceFixture {
  private List<ThrowingCallable> changes(Bytes handle) {
    return List.of(
        () -> client.setattr(handle, Nfs3Client.mode(0)),
        () -> client.write(handle, 0, Bytes.utf8("x"), 2),
        () -> client.create(handle, "b"),
        () -> client.mkdir(handle, "b", 0755),
        () -> client.symlink(handle, "b", "a"),
        () -> client.make(Procedure.MKNOD, handle, "b", words(7), UNSET),
        () -> client.remove(handle, "a"),
        () -> client.rmdir(handle, "a"),
        () -> client.rename(handle, "a", root, "b"),
        () -> client.rename(root, "a", handle, "b"),
        () -> client.link(root, handle, "b"));
  }

  private void assertEveryProcedureFails(int status, Bytes handle) {
    List<ThrowingCallable> others =
        List.of(
            () -> client.getattr(handle),
            () -> client.lookup(handle, "a"),
            () -> client.access(handle, 1),
            () -> client.readlink(handle),
            () -> client.read(handle, 0, 1),
            () -> client.link(handle, root, "b"),
            () -> client.readdir(handle, 0, 4096),
            () -> client.readdirplus(handle, 0, 4096, 4096),
            () -> client.describe(Procedure.FSSTAT, handle),
            () -> client.describe(Procedure.FSINFO, handle),
            () -> client.describe(Procedure.PATHCONF, handle),
            () -> client.commit(handle));
    others.forEach(call -> assertFails(status, call));
    changes(handle).forEach(call -> assertFails(status, call));
  }

  @Test
  void handleOfTheWrongFormIsBad() {
    assertEveryProcedureFails(BADHANDLE, Bytes.EMPTY);
    assertEveryProcedureFails(BADHANDLE, root.slice(0, root.length() - 1));
  }

  @Test
  void forgedHandleIsStale() throws IOException {
    var file = new FileHandle(volume.id(), volume.root());
    assertEveryProcedureFails(STALE, new Handles(Bytes.utf8("a guess")).encode(file));
    Bytes other = client.create(root, "a");
    assertEveryProcedureFails(STALE, Bytes.concat(List.of(other.slice(0, 28), root.slice(28, 16))));
  }

  @Test
  void handleOfAVolumeThatIsGoneIsStale() {
    var file = new FileHandle(new VolumeId(volume.id().value() + 1), volume.root());
    assertEveryProcedureFails(STALE, new Handles(storage.handleKey()).encode(file));
  }

  @Test
  void handleIsWorthNothingOnceItsVolumeIsNotExported() throws IOException {
    Bytes other = client.mount("/" + newVolume().name());
    export("/" + volume.name() + " *(rw)");
    assertEveryProcedureFails(ACCES, other);
  }

  @Test
  void readOnlyExportRefusesEveryChange() throws IOException {
    Bytes file = client.create(root, "a");
    Bytes fifo = client.make(Procedure.MKNOD, root, "fifo", words(7), UNSET);
    export("/ *(ro,no_root_squash)");
    changes(root).forEach(call -> assertFails(ROFS, call));
    assertThat(client.read(file, 0, 1).eof()).isTrue();
    assertThat(client.access(root, 0x3f)).isEqualTo(0x03);
    assertThat(client.access(file, 0x3f)).isEqualTo(0x01);
    assertThat(client.access(fifo, 0x3f)).isEqualTo(0x0d);
  }

  @Test
  void squashedCallersActAsTheAnonymousUser() throws IOException {
    export("/ *(rw,anonuid=7,anongid=8)");
    assertOwner(client.create(root, "root"), 7, 8);
    assertOwner(client.as(null).create(root, "none"), 7, 8);
    assertOwner(client.as(USER).create(root, "user"), 1000, 1000);
    export("/ *(rw,all_squash)");
    assertOwner(client.create(root, "squashed"), 65_534, 65_534);
  }

  @ParameterizedTest
  @EnumSource(names = "NULL", mode = EnumSource.Mode.EXCLUDE)
  void truncatedArgumentsAreGarbage(Procedure procedure) throws IOException {
    RpcClient rpc = client.rpc();
    rpc.send(rpc.message(1, Nfs3Client.NFS, 3, procedure.ordinal(), out -> out.writeInt(44)));
    assertThat(rpc.receive()).isEqualTo(words(1, 1, 0, 0, 0, 4));
  }

  @ParameterizedTest
  @ValueSource(ints = {22, -1})
  void procedureOutsideTheTableIsUnavailable(int procedure) throws IOException {
    RpcClient rpc = client.rpc();
    rpc.send(rpc.message(1, Nfs3Client.NFS, 3, procedure, out -> {}));
    assertThat(rpc.receive()).isEqualTo(words(1, 1, 0, 0, 0, 3));
  }

  private void assertOwner(Bytes file, int uid, int gid) throws IOException {
    assertThat(client.getattr(file)).extracting(Stat::uid, Stat::gid).containsExactly(uid, gid);
  }
}
