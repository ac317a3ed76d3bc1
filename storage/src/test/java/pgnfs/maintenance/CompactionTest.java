package pgnfs.maintenance;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import pgnfs.base.Bytes;
import pgnfs.fs.AttributeUpdate;
import pgnfs.fs.Attributes;
import pgnfs.fs.Caller;
import pgnfs.fs.FileOffset;
import pgnfs.fs.FsError;
import pgnfs.fs.InodeId;
import pgnfs.fs.Stability;
import pgnfs.model.Compression;
import pgnfs.testing.AsRoot;
import pgnfs.testing.Eventually;

class CompactionTest extends SpaceFixture {
  private final byte[] expected = AsRoot.noise(0, 2 * MIB).toArray();
  private final InodeId file = put("file", Bytes.wrap(expected.clone()));

  private void patch(int count) {
    var random = new Random(count);
    for (int i = 0; i < count; i++) {
      patch(4096 * random.nextInt(512), Stability.STABLE);
    }
  }

  private void patch(int offset, Stability stability) {
    Bytes page = AsRoot.noise(clock.tick().getNano(), 4096);
    page.copyTo(expected, offset);
    root.write(file, offset, page, stability);
  }

  @Test
  void fragmentedFileBecomesOneBlobAChunkAndClientsSeeNoChange() {
    patch(100);
    Attributes before = fs.attributes(file);

    assertThat(reclaim().mergedChunks()).isEqualTo(2);

    assertThat(count("blob")).isEqualTo(2);
    assertThat(space().stored()).isEqualTo(2 * MIB);
    storage.active().dropCaches();
    assertThat(fs.attributes(file)).isEqualTo(before);
    assertThat(stored(file)).isEqualTo(Bytes.wrap(expected));
    assertThat(reclaim().mergedChunks()).isZero();
  }

  @Test
  void chunkOfVeryManyExtentsIsMergedInPartsWithinOnePass() {
    cutFirstChunkInto32768("32");
    long commits = count("log");

    assertThat(storage.cleanup().reclaim().get(0).mergedChunks()).isOne();

    assertThat(count("log")).isEqualTo(commits + 3);
    assertThat(storage.problems("data")).isEmpty();
    assertThat(count("extent")).isEqualTo(2);
    assertThat(stored(file)).isEqualTo(Bytes.wrap(expected));
  }

  @Test
  void chunkThatStartsWithVeryManyHolesIsNotRewrittenForEver() {
    cutFirstChunkInto32768("CASE WHEN n < 20000 THEN 16 ELSE 32 END");
    long commits = count("log");

    assertThat(storage.cleanup().reclaim().get(0).mergedChunks()).isZero();

    assertThat(count("log")).isEqualTo(commits);
  }

  /** Gives each 32 bytes an extent, whose length is an SQL expression of its number n. */
  private void cutFirstChunkInto32768(String length) {
    tables
        .applied()
        .run(
            """
        INSERT INTO extent
        SELECT volume_id, inode_id, 32 * n, blob_id, %s, 32 * n, since
          FROM extent, generate_series(1, 32767) n WHERE start = 0;
        UPDATE extent SET length = 32 WHERE start = 0"""
                .formatted(length));
  }

  @Test
  void holesStayHoles() {
    patch(100);
    fs.deallocate(Caller.ROOT, new FileOffset(file, 5000), 100_000);
    Arrays.fill(expected, 5000, 105_000, (byte) 0);

    reclaim();

    assertThat(space().stored()).isEqualTo(2 * MIB - 100_000);
    assertThat(stored(file)).isEqualTo(Bytes.wrap(expected));
  }

  @Test
  void truncatedFileLetsGoOfItsBlobUnlessASnapshotKeepsThat() {
    fs.setAttributes(Caller.ROOT, file, AttributeUpdate.NONE.withSize(10_000));
    admin.create("kept");
    assertThat(reclaim().mergedChunks()).isZero();

    admin.delete("kept");
    reclaim();
    assertThat(space().stored()).isEqualTo(10_000);
  }

  @Test
  void snapshotAndBufferedWritesAreUnharmed() {
    patch(300);
    Bytes then = Bytes.wrap(expected.clone());
    admin.create("before");
    root.readAll(file);
    patch(8192, Stability.UNSTABLE);

    assertThat(reclaim().mergedChunks()).isEqualTo(2);
    fs.commit(file);
    patch(MIB, Stability.STABLE);

    assertThat(root.readAll(file)).isEqualTo(Bytes.wrap(expected));
    assertThat(stored(file)).isEqualTo(Bytes.wrap(expected));
    assertThat(stored(inSnapshot("before", "file"))).isEqualTo(then);
    assertThat(storage.problems("data")).isEmpty();
  }

  @Test
  void writesThatRaceMergingAreNeverLost() {
    CompletableFuture<Boolean> writer =
        Eventually.inThread(
            () -> {
              for (int round = 0; round < 12; round++) {
                patch(40 + round);
                assertThat(root.readAll(file)).isEqualTo(Bytes.wrap(expected));
              }
              return true;
            });
    while (!writer.isDone()) {
      storage.cleanup().reclaim();
    }

    writer.join();
    reclaim();
    assertThat(stored(file)).isEqualTo(Bytes.wrap(expected));
    assertThat(count("upload")).isZero();
  }

  @Test
  void fileOfAnOpenTransactionIsLeftAlone() {
    patch(100);
    tables.run("BEGIN; SELECT pgnfs.append_file('data', 'file', 'end')");

    assertThat(reclaim().mergedChunks()).isZero();
  }

  @Test
  void damageIsNotGivenAFreshChecksum() {
    patch(100);
    tables.run(
        "UPDATE blob SET plain = set_byte(plain, 0, ~get_byte(plain, 0) & 255) WHERE length > 4096");

    assertThat(storage.cleanup().reclaim().get(0).mergedChunks()).isZero();
    AsRoot.assertRefused(FsError.IO, () -> stored(file));
  }

  @Test
  void logOfShortLinesIsCompressedOnceMerged() {
    compress(Compression.ZSTD);
    InodeId log = root.create("log");
    for (int i = 0; i < 50; i++) {
      root.write(log, 40L * i, log(40), Stability.STABLE);
    }
    remove("file");

    reclaim();
    assertThat(space().stored()).isLessThan(200);
  }

  @Test
  void whatSqlWroteStaysReadableInAZstdVolume() {
    compress(Compression.ZSTD);
    for (int i = 0; i < 20; i++) {
      tables.run("SELECT pgnfs.append_file('data', 'log', 'the same line again\n')");
    }

    assertThat(reclaim().mergedChunks()).isOne();
    assertThat(count("pgnfs.read_lines('data', 'log')")).isEqualTo(20);
  }
}
