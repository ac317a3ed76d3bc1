package pgnfs.nfs4j;

import static org.assertj.core.api.Assertions.assertThat;
import static pgnfs.wire.StateOps.BY_HANDLE;
import static pgnfs.wire.StateOps.PREVIOUS;

import java.io.IOException;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import pgnfs.base.Bytes;
import pgnfs.fs.AttributeUpdate;
import pgnfs.fs.Caller;
import pgnfs.fs.Name;
import pgnfs.fs.Removal;
import pgnfs.wire.Fattr;
import pgnfs.wire.FileOps;
import pgnfs.wire.Nfs3Client;
import pgnfs.wire.Nfs4Client;
import pgnfs.wire.Nfs4Status;
import pgnfs.wire.OpenFile;
import pgnfs.wire.StateOps;
import pgnfs.wire.Stateid;
import pgnfs.xdr.XdrReader;

/** A server that is restarted on the other engine, in both directions. */
class SwitchingTest extends EngineFixture {
  private static final Bytes TEXT = Bytes.utf8("hello");

  @ParameterizedTest(name = "written by nfs4j: {0}")
  @ValueSource(booleans = {true, false})
  void oneEngineReadsWhatTheOtherWrote(boolean nfs4j) throws IOException {
    volume.setAttributes(Caller.ROOT, volume.root(), AttributeUpdate.NONE.withMode(0777));
    restartOn(nfs4j);
    outwaitGrace();
    client.as(Caller.of(-5, 77));
    Bytes written = create("file", 0640);
    assertThat(write(written, TEXT)).isZero();
    make(10, "soft", out -> out.writeFixed(Nfs3Client.UNSET).writeString("fïle"));
    assertThat(call3(15, written, out -> out.writeOpaque(root).writeString("hard")).readInt())
        .isZero();
    newcomer(2, "writer").on(written, FileOps.setxattr(0, "color", "blue"));

    restartOn(!nfs4j);

    Bytes file = client.lookup(root, "hard");
    assertThat(client.lookup(root, "file")).isEqualTo(file);
    assertThat(client.read(file, 0, 100).data()).isEqualTo(TEXT);
    assertThat(client.readlink(client.lookup(root, "soft"))).isEqualTo(Bytes.utf8("fïle"));
    XdrReader stat = call3(1, file, out -> {});
    assertThat(List.of(stat.readInt(), stat.readInt())).containsExactly(0, 1);
    assertThat(List.of(stat.readInt() & 07777, stat.readInt(), stat.readInt(), stat.readInt()))
        .containsExactly(0640, 2, -5, 77);
    assertThat(newcomer(2, "reader").on(file, FileOps.getxattr("color"))).isEqualTo("blue");
  }

  @ParameterizedTest(name = "opened on nfs4j: {0}")
  @ValueSource(booleans = {true, false})
  void clientOfOneEngineReclaimsOnTheOther(boolean nfs4j) throws IOException {
    restartOn(nfs4j);
    outwaitGrace();
    reopen(newcomer(1, "holder").finishReclaims(), create("file", 0666), BY_HANDLE).lockAll();

    restartOn(!nfs4j);

    Bytes file = client.lookup(root, "file");
    Nfs4Client stranger = newcomer(1, "stranger");
    assertFails(Nfs4Status.NO_GRACE, () -> reopen(stranger, file, PREVIOUS));
    stranger.finishReclaims();
    assertFails(Nfs4Status.GRACE, () -> reopen(stranger, file, BY_HANDLE).lockAll());
    Nfs4Client holder = newcomer(1, "holder");
    holder.connection().as(USER);
    reopen(holder, file, PREVIOUS).reclaimLock();
    holder.finishReclaims();
    assertFails(Nfs4Status.DENIED, reopen(stranger, file, BY_HANDLE)::lockAll);
  }

  @Test
  void openFileWithoutANameSurvivesARestart() throws IOException {
    outwaitGrace();
    Bytes file = open(newcomer(1, "holder").finishReclaims(), "file").write(0, "hello").handle();
    volume.remove(Caller.ROOT, volume.root(), Name.of("file"), Removal.FILE);

    restartOn(true);

    reopen(newcomer(1, "holder"), file, PREVIOUS);
    outwaitGrace();
    assertThat(client.read(file, 0, 100).data()).isEqualTo(TEXT);
  }

  @Test
  void clientThatReturnsInTheThirdLeaseReclaims() throws IOException {
    outwaitGrace();
    Bytes file = open(newcomer(1, "holder").finishReclaims(), "file").lockAll().handle();
    restartOn(true);

    pass(LEASE.multipliedBy(3).minusSeconds(1));
    Nfs4Client holder = newcomer(1, "holder");
    reopen(holder, file, PREVIOUS).reclaimLock();
    holder.finishReclaims();
    assertFails(Nfs4Status.DENIED, reopen(client4(1), file, BY_HANDLE)::lockAll);
  }

  @Test
  void birthTimeThatNfs4jSetsIsStored() {
    Nfs4Client opener = client4(1);
    Fattr born = Fattr.attribute(Fattr.TIME_CREATE, 1_700_000_000L, 0);

    opener.on(open(opener, "file").handle(), FileOps.setattr(Stateid.ANONYMOUS, born));
    assertThat(volume.lookup(Caller.ROOT, volume.root(), Name.of("file")).file().birthTime())
        .isEqualTo(Instant.ofEpochSecond(1_700_000_000L));
  }

  private static OpenFile reopen(Nfs4Client opener, Bytes file, Bytes claim) {
    return opener.open(file, claim, StateOps.BOTH, StateOps.NONE);
  }
}
