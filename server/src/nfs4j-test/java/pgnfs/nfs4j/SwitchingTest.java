package pgnfs.nfs4j;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import pgnfs.fs.AttributeUpdate;
import pgnfs.fs.Bytes;
import pgnfs.fs.Caller;
import pgnfs.fs.Name;
import pgnfs.fs.Removal;
import pgnfs.wire.Nfs3Client;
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
    XdrReader set =
        new Session(client.rpc(), "writer")
            .on(written, 73, out -> out.writeInt(0).writeString("color").writeString("blue"));
    assertThat(set.readInt()).isZero();

    restartOn(!nfs4j);

    Bytes file = client.lookup(root, "hard");
    assertThat(client.lookup(root, "file")).isEqualTo(file);
    assertThat(client.read(file, 0, 100).data()).isEqualTo(TEXT);
    assertThat(client.readlink(client.lookup(root, "soft"))).isEqualTo(Bytes.utf8("fïle"));
    XdrReader stat = call3(1, file, out -> {});
    assertThat(List.of(stat.readInt(), stat.readInt())).containsExactly(0, 1);
    assertThat(List.of(stat.readInt() & 07777, stat.readInt(), stat.readInt(), stat.readInt()))
        .containsExactly(0640, 2, -5, 77);
    XdrReader got =
        new Session(client.rpc(), "reader").on(file, 72, out -> out.writeString("color"));
    assertThat(got.readInt()).isZero();
    assertThat(got.readOpaque()).isEqualTo(Bytes.utf8("blue"));
  }

  @ParameterizedTest(name = "opened on nfs4j: {0}")
  @ValueSource(booleans = {true, false})
  void clientOfOneEngineReclaimsOnTheOther(boolean nfs4j) throws IOException {
    restartOn(nfs4j);
    outwaitGrace();
    Bytes opened = create("file", 0666);
    var holder = new Session(client.rpc(), "holder");
    holder.completeReclaim(root);
    assertThat(holder.open(opened).readInt()).isZero();

    restartOn(!nfs4j);

    Bytes file = client.lookup(root, "file");
    var stranger = new Session(client.rpc(), "stranger of " + volume.name());
    assertThat(stranger.reclaim(file).readInt()).isEqualTo(Session.NO_GRACE);
    stranger.completeReclaim(root);
    assertThat(stranger.open(file).readInt()).isEqualTo(Session.GRACE);
    holder = new Session(client.rpc(), "holder");
    client.as(USER);
    assertThat(holder.reclaim(file).readInt()).isZero();
    holder.completeReclaim(root);
    assertThat(stranger.open(file).readInt()).isZero();
  }

  @Test
  void openFileWithoutANameSurvivesARestart() throws IOException {
    outwaitGrace();
    Bytes file = create("file", 0644);
    assertThat(write(file, TEXT)).isZero();
    var holder = new Session(client.rpc(), "holder");
    holder.completeReclaim(root);
    assertThat(holder.open(file).readInt()).isZero();
    volume.remove(Caller.ROOT, volume.root(), Name.of("file"), Removal.FILE);

    restartOn(true);

    assertThat(new Session(client.rpc(), "holder").reclaim(file).readInt()).isZero();
    outwaitGrace();
    assertThat(client.read(file, 0, 100).data()).isEqualTo(TEXT);
  }
}
