package pgnfs.maintenance;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import pgnfs.fs.AttributeUpdate;
import pgnfs.fs.Caller;
import pgnfs.fs.FileOffset;
import pgnfs.fs.FsError;
import pgnfs.fs.FsException;
import pgnfs.fs.InodeId;
import pgnfs.fs.Name;
import pgnfs.fs.Stability;
import pgnfs.fs.Usage;
import pgnfs.testing.AsRoot;
import pgnfs.testing.Changes;
import pgnfs.testing.Eventually;
import pgnfs.testing.Tables;

class QuotaTest extends SpaceFixture {
  private void limit(long bytes, long files) {
    admin.set(Changes.policy(bytes, files, null, null));
  }

  private static void assertFull(Runnable call) {
    AsRoot.assertRefused(FsError.NO_SPACE, call);
  }

  private void assertFull(String statements) {
    assertThat(tables.failureOf(statements)).isEqualTo("53100");
  }

  @Test
  void bufferedWritesCountAsTheyArriveAndTheirCommitSucceeds() {
    limit(10_000, 0);
    InodeId first = root.create("first");
    InodeId second = root.create("second");
    root.write(first, 0, AsRoot.noise(1, 6000), Stability.UNSTABLE);

    assertFull(() -> root.write(second, 0, AsRoot.noise(2, 4001), Stability.UNSTABLE));
    root.write(second, 0, AsRoot.noise(2, 4000), Stability.UNSTABLE);
    assertThat(fs.usage())
        .extracting(Usage::usedBytes, Usage::totalBytes)
        .containsExactly(10_000L, 10_000L);

    limit(100, 0);
    fs.commit(first);
    assertThat(stored(first)).isEqualTo(AsRoot.noise(1, 6000));
    assertThat(fs.usage().totalBytes()).isEqualTo(fs.usage().usedBytes());
  }

  @Test
  void fullVolumeTakesOverwritesOfSparseFilesButNoWritesIntoHoles() {
    InodeId file = root.create("image");
    root.write(file, 5L * MIB - 100, AsRoot.noise(1, 200), Stability.STABLE);
    root.write(file, 5L * MIB + 100, AsRoot.noise(1, 100), Stability.UNSTABLE);
    limit(300, 0);

    for (int i = 0; i < 3; i++) {
      root.write(file, 5L * MIB - 100, AsRoot.noise(i, 300), Stability.UNSTABLE);
    }
    assertFull(() -> root.write(file, 5L * MIB - 101, AsRoot.noise(1, 2), Stability.STABLE));
  }

  @Test
  void fullVolumeCanBeEmptiedAndThenFilledAgain() {
    InodeId kept = put("kept", AsRoot.noise(1, 500));
    put("big", AsRoot.noise(1, 5000));
    limit(1000, 2);

    fs.rename(Caller.ROOT, fs.root(), Name.of("big"), fs.root(), Name.of("old"));
    remove("old");
    root.write(kept, 500, AsRoot.noise(2, 500), Stability.STABLE);
    assertFull(() -> root.create("third"));

    limit(0, 0);
    root.create("third");
    assertThat(fs.usage().totalBytes()).isGreaterThan(1L << 30);
  }

  @Test
  void allocatedRangeTakesWritesAfterOthersHaveFilledTheVolume() {
    limit(3L * MIB, 0);
    InodeId file = root.create("table");
    fs.setAttributes(Caller.ROOT, file, AttributeUpdate.NONE.withSize(8L * MIB));
    fs.allocate(Caller.ROOT, new FileOffset(file, 5L * MIB + 7), 2 * MIB - 99);
    put("other", AsRoot.noise(1, MIB));
    reclaim();

    // The pages at both ends are whole, as a client writes them.
    assertFull(() -> root.write(file, 5L * MIB - 1, AsRoot.noise(2, 2), Stability.UNSTABLE));
    root.write(file, 5L * MIB, AsRoot.noise(2, MIB), Stability.UNSTABLE);
    root.write(file, 6L * MIB + 7, AsRoot.noise(3, 1000), Stability.STABLE);
    tables.run("SELECT pgnfs.write_at('data', 'table', %d, 'the end')".formatted(7L * MIB - 7));
    fs.allocate(Caller.ROOT, new FileOffset(file, 5L * MIB + 7), 2 * MIB - 99);

    assertThat(fs.attributes(file).used()).isEqualTo(2 * MIB);
    fs.deallocate(Caller.ROOT, new FileOffset(file, 6L * MIB), MIB);
    assertThat(fs.usage().usedBytes()).isEqualTo(2 * MIB);
    reclaim();
  }

  @Test
  void clonesAndAllocationsCountToo() {
    InodeId source = put("source", AsRoot.noise(1, 600));
    InodeId target = root.create("target");
    limit(1000, 0);

    assertFull(
        () -> fs.copy(Caller.ROOT, new FileOffset(source, 0), new FileOffset(target, 0), 600));
    assertFull(() -> fs.allocate(Caller.ROOT, new FileOffset(target, 0), 401));
    for (int i = 0; i < 2; i++) {
      assertThat(
              fs.copy(Caller.ROOT, new FileOffset(source, 0), new FileOffset(target, 0), 400)
                  .count())
          .isEqualTo(400);
    }
  }

  @Test
  void concurrentWritersFillTheVolumeExactly() {
    limit(100_000, 0);
    List<CompletableFuture<Long>> writers =
        IntStream.range(0, 8)
            .mapToObj(
                n ->
                    Eventually.inThread(
                        () -> {
                          InodeId file = root.create("file" + n);
                          long size = 0;
                          try {
                            for (; ; size += 1000) {
                              root.write(
                                  file,
                                  size,
                                  AsRoot.noise(n, 1000),
                                  n % 2 == 0 ? Stability.STABLE : Stability.UNSTABLE);
                            }
                          } catch (FsException e) {
                            assertThat(e.error()).isEqualTo(FsError.NO_SPACE);
                            return size;
                          }
                        }))
            .toList();

    assertThat(writers.stream().mapToLong(CompletableFuture::join).sum()).isEqualTo(100_000);
  }

  @Test
  void sqlKeepsToTheQuotasAndMayReplaceWhatItRemoves() {
    limit(10, 3);
    tables.run("SELECT pgnfs.write_file('data', 'a', '0123456789')");

    assertFull("SELECT pgnfs.append_file('data', 'a', 'x')");
    assertFull("SELECT pgnfs.make_directory('data', 'b/c')");
    tables.run("SELECT pgnfs.write_file('data', 'a', 'abcdefghij')");
    tables.run("SELECT pgnfs.remove('data', 'a'), pgnfs.write_file('data', 'b', '0123456789')");
  }

  @Test
  void twoTransactionsThatEachFitCannotBothCommit() {
    limit(10, 0);
    try (var other = new Tables(storage.database())) {
      tables.run("BEGIN; SELECT pgnfs.write_file('data', 'a', '012345')");
      other.run("SELECT pgnfs.write_file('data', 'b', '012345')");

      assertFull("COMMIT");
    }
  }
}
