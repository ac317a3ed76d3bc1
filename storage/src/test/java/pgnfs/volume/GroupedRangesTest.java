package pgnfs.volume;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import pgnfs.base.Bytes;
import pgnfs.fs.AttributeUpdate;
import pgnfs.fs.Attributes;
import pgnfs.fs.Caller;
import pgnfs.fs.FileOffset;
import pgnfs.fs.FileSystem;
import pgnfs.fs.InodeId;
import pgnfs.fs.Stability;
import pgnfs.testing.AsRoot;
import pgnfs.testing.CommitGate;
import pgnfs.testing.Tables;
import pgnfs.testing.TestStorage;

/**
 * Changes to ranges give the same files in one commit as they do one by one. The model test judges
 * the latter only, since it makes one call at a time.
 */
@Timeout(120)
class GroupedRangesTest {
  private static final int MIB = 1 << 20;
  private static final int GROUPS = 12;
  private static final int GROUP_SIZE = 10;

  /** What a file holds, and what its row and its extents say that it uses. */
  private record State(long size, int checksum, long used, long mapped) {}

  @AutoClose private final TestStorage storage = TestStorage.start();
  private final AsRoot root = new AsRoot(storage.data());
  private final Tables tables = storage.connect();
  private final Random random = new Random(1);

  @Test
  void changesInOneCommitSeeEachOther() {
    List<InodeId> single = List.of(filled("a"), filled("b"));
    List<InodeId> grouped = List.of(filled("c"), filled("d"));
    var gate = new CommitGate(tables);

    for (int group = 0; group < GROUPS; group++) {
      var changes = new ArrayList<Function<List<InodeId>, Object>>();
      for (int i = 0; i < GROUP_SIZE; i++) {
        changes.add(draw(single, grouped));
        changes.get(i).apply(single);
      }
      single.forEach(root.fs()::commit);
      long before = tables.number("SELECT max(position) FROM log");

      var calls = new ArrayList<CompletableFuture<?>>();
      calls.add(gate.stall(() -> root.chmod(root.fs().root(), 0777)));
      changes.forEach(change -> calls.add(gate.queue(() -> change.apply(grouped))));
      // This flushes the group's writes. A commit would not wait for writes that are not yet
      // answered.
      grouped.forEach(file -> calls.add(gate.queue(() -> root.chmod(file, 0600))));
      gate.open();
      calls.forEach(CompletableFuture::join);

      assertThat(tables.number("SELECT max(position) FROM log")).isEqualTo(before + 2);
      assertThat(states(grouped)).as("after group %d", group).isEqualTo(states(single));
    }
    storage.restart();
    assertThat(states(grouped)).isEqualTo(states(single));
  }

  @Test
  void commitWaitsForTheWriterOnlyIfTheFileHasBufferedWrites() {
    InodeId clean = root.create("clean");
    InodeId dirty = root.create("dirty");
    root.write(clean, 0, Bytes.utf8("text"), Stability.STABLE);
    long verifier = root.write(dirty, 0, Bytes.utf8("text"), Stability.UNSTABLE).verifier();
    var gate = new CommitGate(tables);
    var stalled = gate.stall(() -> root.chmod(root.fs().root(), 0777));
    var flush = gate.queue(() -> root.fs().commit(dirty));

    assertThat(root.fs().commit(clean).verifier()).isEqualTo(verifier);
    assertThat(flush).isNotDone();
    gate.open();
    CompletableFuture.allOf(stalled, flush).join();
    assertThat(tables.applied().number("SELECT count(*) FROM extent")).isEqualTo(2);
  }

  private InodeId filled(String name) {
    InodeId file = root.create(name);
    for (int i = 0; i < 5; i++) {
      root.write(file, (long) i * MIB, AsRoot.noise(i, MIB), Stability.STABLE);
    }
    return file;
  }

  /**
   * Draws a change that either pair of files allows as it is now. Storage may refuse a change by
   * what is committed, without regard to those that are queued.
   */
  private Function<List<InodeId>, Object> draw(List<InodeId> one, List<InodeId> other) {
    FileSystem fs = root.fs();
    int target = random.nextInt(2);
    int source = random.nextInt(2);
    long offset = random.nextInt(5 * MIB);
    long length = 1 + random.nextInt(random.nextBoolean() ? 4 * MIB : 100_000);
    long size =
        Math.min(fs.attributes(one.get(source)).size(), fs.attributes(other.get(source)).size());
    long from = random.nextLong(size + 1);
    long count =
        Math.min(
            Math.min(length, size - from), source == target ? Math.abs(from - offset) : length);
    Bytes data = AsRoot.noise(offset, 50_000);
    Function<List<InodeId>, FileOffset> start = files -> new FileOffset(files.get(target), offset);
    return switch (random.nextInt(10)) {
      case 0 ->
          files ->
              fs.setAttributes(
                  Caller.ROOT, files.get(target), AttributeUpdate.NONE.withSize(offset));
      case 1 -> files -> fs.allocate(Caller.ROOT, start.apply(files), length);
      case 2, 3 -> files -> fs.deallocate(Caller.ROOT, start.apply(files), length);
      case 4, 5 -> files -> root.write(files.get(target), offset, data, Stability.UNSTABLE);
      default ->
          files ->
              fs.copy(
                  Caller.ROOT, new FileOffset(files.get(source), from), start.apply(files), count);
    };
  }

  private List<State> states(List<InodeId> files) {
    var now = new AsRoot(storage.data());
    var states = new ArrayList<State>();
    for (InodeId file : files) {
      Attributes attributes = now.fs().attributes(file);
      long mapped =
          tables
              .applied()
              .number(
                  "SELECT coalesce(sum(length), 0) FROM extent WHERE inode_id = " + file.number());
      states.add(
          new State(attributes.size(), now.readAll(file).crc32c(), attributes.used(), mapped));
    }
    return states;
  }
}
