package pgnfs.volume;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import pgnfs.base.Bytes;
import pgnfs.fs.Attributes;
import pgnfs.fs.Caller;
import pgnfs.fs.InodeId;
import pgnfs.fs.Name;
import pgnfs.fs.Stability;
import pgnfs.testing.AsRoot;
import pgnfs.testing.Eventually;
import pgnfs.testing.Tables;
import pgnfs.testing.TestStorage;

@Timeout(120)
class WriteBufferTest {
  private static final int MIB = 1 << 20;

  @AutoClose
  private final TestStorage storage = TestStorage.start(s -> s.withWriteBufferBytes(16 * MIB));

  private final AsRoot root = new AsRoot(storage.data());
  private final Tables tables = storage.connect();
  private final InodeId file = root.create("file");

  @Test
  void smallWritesAreMergedIntoOneBlob() {
    Bytes data = AsRoot.noise(1, 40_000);
    for (int at = 36_000; at >= 0; at -= 4_000) {
      root.write(file, at, data.slice(at, 4_000), Stability.UNSTABLE);
    }
    Attributes buffered = root.fs().attributes(file);

    assertThat(root.fs().commit(file).file().after()).isEqualTo(buffered);
    assertThat(tables.number("SELECT count(*) FROM blob")).isEqualTo(1);
    assertThat(root.read(file, 0)).isEqualTo(data);
  }

  @Test
  void writesBeyondTheBoundAreMadeStable() {
    // Made first, or on a slow machine the timed flush would empty the buffer between the writes.
    List<InodeId> files = IntStream.range(0, 200).mapToObj(i -> root.create("f" + i)).toList();
    List<Stability> achieved = new ArrayList<>();
    for (InodeId each : files) {
      Bytes data = AsRoot.noise(each.number(), 100_000);
      achieved.add(root.write(each, 0, data, Stability.UNSTABLE).stability());
    }

    assertThat(achieved).startsWith(Stability.UNSTABLE).contains(Stability.STABLE);
    assertThat(tables.applied().number("SELECT sum(size) FROM inode WHERE type = 'f'"))
        .isGreaterThanOrEqualTo(200 * 100_000 - 16 * MIB);
  }

  @Test
  void streamIsStoredAsAlignedBlobsWithNoneWasted() {
    Bytes data = AsRoot.noise(2, 40 * MIB);
    for (int at = 0; at < data.length(); at += MIB) {
      root.write(file, at, data.slice(at, MIB), Stability.UNSTABLE);
    }
    root.fs().commit(file);
    storage.restart();

    assertThat(tables.text("SELECT (count(*), min(length)) FROM blob"))
        .isEqualTo("(40," + MIB + ")");
    for (int at = 0; at < data.length(); at += MIB) {
      assertThat(new AsRoot(storage.data()).read(file, at)).isEqualTo(data.slice(at, MIB));
    }
  }

  @Test
  void patchingAFullChunkDoesNotStoreItAgainEachTime() {
    root.write(file, 0, AsRoot.noise(4, MIB), Stability.UNSTABLE);
    for (int i = 0; i < 100; i++) {
      root.write(file, i * 4096, AsRoot.noise(i, 4096), Stability.UNSTABLE);
      tables.run("SELECT pg_sleep(0.005)"); // Lets the uploaders see each version.
    }
    root.fs().commit(file);

    assertThat(tables.number("SELECT sum(length) FROM blob")).isLessThanOrEqualTo(3 * MIB);
  }

  @Test
  void writeWithNoCommitIsFlushedInTime() {
    root.write(file, 0, Bytes.utf8("text"), Stability.UNSTABLE);

    Eventually.await("it is stored", () -> tables.number("SELECT count(*) FROM extent") == 1);
  }

  @Test
  void closingFlushes() {
    root.write(file, 0, Bytes.utf8("text"), Stability.UNSTABLE);

    storage.restart();

    assertThat(new AsRoot(storage.data()).read(file, 0)).isEqualTo(Bytes.utf8("text"));
  }

  @Test
  void crashChangesTheVerifier() {
    long verifier = root.write(file, 0, Bytes.utf8("text"), Stability.UNSTABLE).verifier();
    assertThat(root.fs().commit(file).verifier()).isEqualTo(verifier);

    storage.crashAndRestart();

    assertThat(storage.data().commit(file).verifier()).isNotEqualTo(verifier);
  }

  @Test
  void renameStoresTheBytesThatCameBeforeIt() {
    root.write(file, 0, Bytes.utf8("text"), Stability.UNSTABLE);
    InodeId top = root.fs().root();
    root.fs().rename(Caller.ROOT, top, Name.of("file"), top, Name.of("final"));

    assertThat(tables.applied().number("SELECT count(*) FROM extent")).isEqualTo(1);
  }

  @Test
  void uploadThatTheDatabaseLostIsSentAgain() {
    Bytes data = AsRoot.noise(3, MIB);
    root.write(file, 0, data, Stability.UNSTABLE);
    Eventually.await("it is uploaded", () -> tables.number("SELECT count(*) FROM blob") == 1);
    tables.run("DELETE FROM blob");

    root.fs().commit(file);
    storage.restart();

    assertThat(new AsRoot(storage.data()).read(file, 0)).isEqualTo(data);
  }
}
