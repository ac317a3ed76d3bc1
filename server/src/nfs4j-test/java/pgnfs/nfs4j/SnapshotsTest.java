package pgnfs.nfs4j;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import pgnfs.base.Bytes;
import pgnfs.wire.Fattr;
import pgnfs.wire.FileOps;
import pgnfs.wire.Nfs3Client;
import pgnfs.wire.Nfs4Client;
import pgnfs.wire.Nfs4Status;
import pgnfs.wire.Op;
import pgnfs.wire.OpenFile;
import pgnfs.wire.StateOps;
import pgnfs.wire.Stateid;

/** {@code .snapshots} through nfs4j. The client checks that each handle fits NFSv3. */
class SnapshotsTest extends EngineFixture {
  private static final Bytes OLD = Bytes.utf8("old");

  private Bytes snapshots;
  private Bytes monday;
  private Bytes file;

  @BeforeEach
  void changeAFileAfterASnapshot() throws IOException {
    Bytes live = create("file", 0644);
    assertThat(write(live, OLD)).isZero();
    volume.commit(stored("file").id());
    storage.admin(volume.name().value()).create("monday");
    assertThat(write(live, Bytes.utf8("new"))).isZero();
    snapshots = client.lookup(root, ".snapshots");
    monday = client.lookup(snapshots, "monday");
    file = client.lookup(monday, "file");
  }

  @Test
  void pastIsListedAndReadOnVersion3() throws IOException {
    assertThat(client.readdir(snapshots, 0, 4096).entries())
        .map(entry -> entry.name().toString())
        .containsExactly(".", "..", "monday");
    assertThat(client.read(file, 0, 100).data()).isEqualTo(OLD);
    assertThat(client.lookup(monday, "..")).isEqualTo(snapshots);
  }

  @Test
  void pastIsReadAndCopiedOnVersion4() {
    Nfs4Client reader = client4(2);
    OpenFile old = reader.open(monday, StateOps.existing("file"), StateOps.READ, StateOps.NONE);
    OpenFile copy = open(reader, "copy");

    long count = reader.on(file, copy.handle(), FileOps.copy(old.id(), copy.id(), 1, 0, 0));

    assertThat(count).isEqualTo(2);
    assertThat(List.of(old.read(), copy.read())).containsExactly("old", "ld");
  }

  @Test
  void changesAreRefusedOnVersion3() throws IOException {
    assertThat(write(file, OLD)).isEqualTo(ROFS);
    assertFails(ROFS, () -> client.setattr(file, Nfs3Client.mode(0600)));
    assertFails(ROFS, () -> client.create(monday, "new"));
    assertFails(ROFS, () -> client.mkdir(snapshots, "new", 0755));
    assertFails(ROFS, () -> client.remove(monday, "file"));
    assertFails(ROFS, () -> client.rmdir(snapshots, "monday"));
    assertFails(ROFS, () -> client.rename(monday, "file", root, "moved"));
  }

  @Test
  void changesAreRefusedOnVersion4() {
    Nfs4Client writer = client4(2);
    for (Bytes how :
        List.of(StateOps.existing("file"), StateOps.unchecked("new", Fattr.NO_ATTRIBUTES))) {
      assertFails(Nfs4Status.ROFS, () -> writer.open(monday, how, StateOps.WRITE, StateOps.NONE));
    }
    for (Op<?> change : List.of(FileOps.mkdir("new"), FileOps.remove("file"))) {
      assertFails(Nfs4Status.ROFS, () -> writer.on(monday, change));
    }
    for (Op<?> change :
        List.of(FileOps.write(Stateid.ANONYMOUS, 0, "x"), FileOps.setxattr(0, "a", "b"))) {
      assertFails(Nfs4Status.ROFS, () -> writer.on(file, change));
    }
  }
}
