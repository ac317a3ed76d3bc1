package pgnfs.nfs4j;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;
import pgnfs.base.Bytes;
import pgnfs.fs.Acl;
import pgnfs.fs.AttributeUpdate;
import pgnfs.fs.Caller;
import pgnfs.testing.Acls;
import pgnfs.wire.Fattr;
import pgnfs.wire.FileOps;
import pgnfs.wire.Nfs3Client;
import pgnfs.wire.Nfs4Client;
import pgnfs.wire.Nfs4Status;
import pgnfs.wire.RpcClient;
import pgnfs.wire.StateOps;
import pgnfs.wire.Stateid;

/** Export rules and permissions, which nfs4j's own checks are told to leave to us. */
class RulesTest extends EngineFixture {
  @Test
  void newRulesHoldForHandlesThatAClientHasAlready() throws IOException {
    Bytes file = create("file", 0666);
    export("/ 127.0.0.1(ro,no_root_squash)");
    assertThat(write(file, Bytes.utf8("x"))).isEqualTo(ROFS);
    assertThat(client.access(file, 0x3f)).isEqualTo(1);

    export("/other 127.0.0.1(rw)");
    assertFails(ACCES, () -> client.getattr(file));
    assertFails(ACCES, () -> client.mount("/" + volume.name()));
    assertThat(call3(18, root, out -> {}).readInt()).isEqualTo(ACCES);
    assertThat(call3(21, file, out -> out.writeLong(0).writeInt(0)).readInt()).isEqualTo(ACCES);
  }

  @Test
  void patternWithBracketsAdmits() throws IOException {
    export("/ l[no]calhost*(rw)");

    assertThat(client.mount("/" + volume.name())).isEqualTo(root);
  }

  @Test
  void aclIsEnforcedAndOutlivesChmodButCannotBeSet() throws IOException {
    Bytes file = create("file", 0666);
    Acl acl = Acls.parse("A::OWNER@:rwa D::8:r A::7:r A:g:9:r");
    volume.setAttributes(Caller.ROOT, stored("file").id(), AttributeUpdate.NONE.withAcl(acl));
    Nfs4Client version4 = client4(1);
    assertFails(
        Nfs4Status.ATTRNOTSUPP,
        () -> version4.on(file, FileOps.setattr(Stateid.ANONYMOUS, Fattr.attribute(Fattr.ACL, 0))));
    assertThat(client.as(Caller.of(7, 7)).read(file, 0, 1).eof()).isTrue();

    version4.on(file, FileOps.setattr(Stateid.ANONYMOUS, Fattr.attribute(Fattr.MODE, 0644)));
    assertThat(client.as(Caller.of(6, 6)).read(file, 0, 1).eof()).isTrue();
    assertFails(ACCES, () -> client.as(Caller.of(8, 9)).read(file, 0, 1));
  }

  @Test
  void rootAndCallersWithoutANameAreSquashed() throws IOException {
    volume.setAttributes(Caller.ROOT, volume.root(), AttributeUpdate.NONE.withMode(0777));
    Bytes secret = create("secret", 0600);
    export("/ 127.0.0.1(rw,anonuid=7)");
    create("by root", 0644);
    assertFails(ACCES, () -> client.read(secret, 0, 1));
    client.as(null);
    create("by nobody", 0644);

    assertThat(List.of(stored("by root").uid(), stored("by nobody").uid())).containsOnly(7);
  }

  @Test
  void openForWritingOnAReadOnlyExportSaysWhyItFails() throws IOException {
    create("file", 0666);
    export("/ 127.0.0.1(ro,no_root_squash)");
    assertFails(Nfs4Status.ROFS, () -> open(client4(1), "file"));
  }

  @Test
  void guardedOpenOnlyCreates() {
    Nfs4Client opener = client4(1);
    Bytes guarded = StateOps.guarded("file");
    opener.open(root, guarded, StateOps.BOTH, StateOps.NONE);
    assertFails(Nfs4Status.EXIST, () -> opener.open(root, guarded, StateOps.BOTH, StateOps.NONE));
  }

  @Test
  void clientWithoutARuleGetsNoState() {
    export("/ 192.0.2.1(rw)");
    assertFails(Nfs4Status.ACCESS, () -> newcomer(1, "outsider"));
  }

  @Test
  void alteredHandleIsStale() throws IOException {
    byte[] handle = create("file", 0644).toArray();
    handle[handle.length - 17] ^= 1; // The inode number's last byte.
    assertFails(STALE, () -> client.getattr(Bytes.wrap(handle)));
  }

  @Test
  void nothingMovesBetweenVolumes() throws IOException {
    Bytes other = client.mount("/" + newVolume().name());
    Bytes file = create("file", 0644);
    assertFails(XDEV, () -> client.link(file, other, "link"));
    assertFails(XDEV, () -> client.rename(root, "file", other, "file"));
    assertThat(client.getattr(other).fsid()).isNotEqualTo(client.getattr(root).fsid());
  }

  @Test
  void writerWhoIsNotTheOwnerMaySetOnlyTheServersTime() throws IOException {
    Bytes file = create("file", 0666);
    client.as(USER);
    Bytes now = RpcClient.words(0, 0, 0, 0, 0, 1, 0);
    Bytes past = RpcClient.words(0, 0, 0, 0, 0, 2, 1000, 0, 0);
    assertThat(call3(2, file, out -> out.writeFixed(now)).readInt()).isZero();
    assertThat(call3(2, file, out -> out.writeFixed(past)).readInt()).isEqualTo(PERM);
  }

  @Test
  void removeAndRmdirEachTakeTheirOwnType() throws IOException {
    create("file", 0644);
    make(9, "directory", out -> out.writeFixed(Nfs3Client.UNSET));
    assertFails(NOTDIR, () -> client.rmdir(root, "file"));
    assertFails(ISDIR, () -> client.remove(root, "directory"));
  }
}
