package pgnfs.volume;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import pgnfs.base.Bytes;
import pgnfs.cache.CacheSizes;
import pgnfs.fs.Caller;
import pgnfs.fs.FileSystem;
import pgnfs.fs.FsError;
import pgnfs.fs.InodeId;
import pgnfs.fs.Stability;
import pgnfs.fs.WouldBlock;
import pgnfs.model.BlobPart;
import pgnfs.model.Compression;
import pgnfs.testing.AsRoot;
import pgnfs.testing.Changes;
import pgnfs.testing.Eventually;
import pgnfs.testing.Tables;
import pgnfs.testing.TestStorage;

/** Reads of contents that are not in the cache. */
@Timeout(120)
class ColdReadTest {
  private static final int MIB = 1 << 20;
  private static final int SEGMENT = BlobPart.SEGMENT;
  private static final Bytes CONTENTS = AsRoot.noise(1, 12 * MIB + 100_000);

  @AutoClose
  private final TestStorage storage =
      TestStorage.start(settings -> settings.withCaches(new CacheSizes(MIB, MIB, 128 * MIB)));

  private final AsRoot root = new AsRoot(storage.data());
  private final FileSystem fromMemory =
      storage.volumes().nonBlocking().find(root.fs().id()).orElseThrow();
  private final InodeId file = root.create("file");

  @BeforeEach
  void fill() {
    storage.admin("data").set(Changes.policy(null, null, Compression.OFF, null));
    for (int at = 0; at < CONTENTS.length(); at += MIB) {
      root.write(
          file, at, CONTENTS.slice(at, Math.min(MIB, CONTENTS.length() - at)), Stability.STABLE);
    }
    storage.active().dropCaches();
  }

  private void assertReads(int offset, int length) {
    assertThat(root.fs().read(Caller.ROOT, file, offset, length).bytes())
        .isEqualTo(CONTENTS.slice(offset, length));
  }

  private boolean isCached(int offset, int length) {
    try {
      return fromMemory
          .read(Caller.ROOT, file, offset, length)
          .bytes()
          .equals(CONTENTS.slice(offset, length));
    } catch (WouldBlock e) {
      return false;
    }
  }

  @Test
  void smallReadFetchesOnlyItsSegmentsAndKeepsThoseBefore() {
    assertReads(3 * SEGMENT - 10, 4096);
    assertReads(9 * SEGMENT, 4096);
    assertReads(CONTENTS.length() - 10, 10);

    assertThat(isCached(2 * SEGMENT, 2 * SEGMENT)).isTrue();
    assertThat(isCached(4 * SEGMENT, 1)).isFalse();
    assertReads(0, MIB);
  }

  @Test
  void readingInOrderLoadsWhatComesNext() {
    assertReads(0, MIB);
    assertReads(MIB, MIB);

    Eventually.await("a later chunk is cached", () -> isCached(7 * MIB, 4096));
    assertThat(root.readAll(file)).isEqualTo(CONTENTS);
  }

  @Test
  void damageIsAnErrorInItsSegmentAndTheCheckerFindsIt() {
    try (var tables = new Tables(storage.database())) {
      tables.run(
          "UPDATE blob SET plain = set_byte(plain, 70000, 255 - get_byte(plain, 70000)) WHERE length = 100000");
    }

    assertReads(12 * MIB, SEGMENT);
    AsRoot.assertRefused(FsError.IO, () -> assertReads(12 * MIB + SEGMENT, 1));
    assertThat(storage.problems("data")).hasSize(1);
  }

  @Test
  void blobThatLostItsLastSegmentIsAnErrorAndNotAHole() {
    try (var tables = new Tables(storage.database())) {
      tables.run("UPDATE blob SET plain = substr(plain, 1, 65536) WHERE length = 100000");
    }

    AsRoot.assertRefused(FsError.IO, () -> assertReads(12 * MIB, 100_000));
  }

  @Test
  void damagedChecksumOfASegmentIsFoundByTheChecker() {
    try (var tables = new Tables(storage.database())) {
      tables.run("UPDATE blob SET sums = 'eight by' WHERE length = 100000");
    }

    assertThat(storage.problems("data")).hasSize(1);
  }
}
