package pgnfs.replica;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import pgnfs.admin.VolumeChange;
import pgnfs.base.Bytes;
import pgnfs.fs.Attributes;
import pgnfs.fs.Caller;
import pgnfs.fs.FileSystem;
import pgnfs.fs.FileType;
import pgnfs.fs.FsError;
import pgnfs.fs.InodeId;
import pgnfs.fs.Name;
import pgnfs.fs.Page;
import pgnfs.fs.Removal;
import pgnfs.fs.Stability;
import pgnfs.fs.VolumeName;
import pgnfs.model.Compression;
import pgnfs.store.VolumePolicy;
import pgnfs.testing.AsRoot;
import pgnfs.testing.Changes;

/** Rounds that run to their end, or are refused. */
class ReplicationIT extends ReplicaFixture {
  private static final int MIB = 1 << 20;

  private final AsRoot root = new AsRoot(here.data());

  @Test
  void copyAndItsServerFollowRandomChangesSnapshotsRestoresAndCompaction() {
    long seed = Long.getLong("pgnfs.seed", System.nanoTime());
    var random = new Random(seed);
    var writer = new RandomWriter(here.data(), seed);
    List<String> snapshots = new ArrayList<>();
    for (int round = 0; round < Integer.getInteger("pgnfs.replica.rounds", 10); round++) {
      for (int part = 0; part < 2; part++) {
        IntStream.range(0, 25).forEach(each -> writer.change());
        if (random.nextBoolean()) {
          snapshots.add("s%d-%d".formatted(round, part));
          here.admin("data").create(snapshots.get(snapshots.size() - 1));
        }
      }
      if (round % 4 == 3 && !snapshots.isEmpty()) {
        here.admin("data")
            .restore(snapshots.remove(random.nextInt(snapshots.size())), Bytes.EMPTY, () -> {});
      }
      if (snapshots.size() > 3) {
        source.run(
            "SELECT pgnfs.drop_snapshot('data', '%s')"
                .formatted(snapshots.remove(random.nextInt(snapshots.size()))));
      }
      if (round % 3 == 2) {
        (random.nextBoolean() ? here : there).active().vacuum();
      }

      replicate();

      assertThat(snapshots(target, "copy"))
          .as("seed %d", seed)
          .isEqualTo(snapshots(source, "data"));
      assertThat(served(there.volume("copy"))).as("seed %d", seed).isEqualTo(served(here.data()));
    }
    snapshots.forEach(this::assertSameAt);
    assertThat(notes).isEmpty();
  }

  @Test
  void onlyNewBytesAreSent() {
    InodeId file = root.create("file");
    IntStream.range(0, 20)
        .forEach(i -> root.write(file, (long) i * MIB, AsRoot.noise(i, MIB), Stability.STABLE));
    here.admin("data").create("whole");
    assertThat(replicate().bytes()).isEqualTo(20 * MIB);
    assertThat(replicate()).returns(0L, Tally::files);

    source.run(
        "SELECT pgnfs.make_directory('data', 'd'), pgnfs.rename('data', 'file', 'd/moved'), pgnfs.copy('data', 'd/moved', 'twin')");
    assertThat(replicate()).returns(0L, Tally::bytes).returns(4L, Tally::files);

    root.write(file, 5L * MIB + 7, AsRoot.noise(99, 100), Stability.STABLE);
    assertThat(replicate()).returns(100L, Tally::bytes).returns(1L, Tally::files);

    source.run("SELECT pgnfs.remove('data', 'd/moved'), pgnfs.remove('data', 'twin')");
    replicate();
    here.admin("data").restore("whole", Bytes.EMPTY, () -> {});
    assertThat(replicate().bytes()).isZero();
  }

  @Test
  void fileThatWasRemovedWhileOpenComesBackWholeWithARestore() {
    InodeId file = root.create("file");
    root.write(file, 0, Bytes.utf8("contents"), Stability.STABLE);
    here.admin("data").create("before");
    try (var open = here.data().hold(file)) {
      here.data().remove(Caller.ROOT, here.data().root(), Name.of("file"), Removal.FILE);
      replicate();
      here.admin("data").restore("before", Bytes.EMPTY, () -> {});
      replicate();
    }
    assertThat(target.text("SELECT pgnfs.read_text('copy', 'file')")).isEqualTo("contents");
  }

  @ParameterizedTest
  @ValueSource(ints = {20, 200})
  void chunkThatEitherSideHasCompactedStaysRight(int pieces) {
    InodeId file = root.create("file");
    IntStream.range(0, pieces)
        .forEach(i -> root.write(file, 10L * i, AsRoot.noise(i, 10), Stability.STABLE));
    replicate();
    there.active().vacuum();
    assertThat(target.number("SELECT count(*) FROM extent")).isEqualTo(1);
    root.write(file, 15, Bytes.utf8("changed"), Stability.STABLE);
    replicate();
    here.active().vacuum();
    assertThat(source.number("SELECT count(*) FROM extent")).isEqualTo(1);

    replicate();

    assertThat(served(there.volume("copy"))).isEqualTo(served(here.data()));
  }

  @Test
  void stepOfMoreKeysThanAServerFollowsIsShownWhole() {
    replicate();
    assertThat(new AsRoot(there.volume("copy")).names()).isEmpty();
    source.run("SELECT pgnfs.make_directory('data', 'a/' || n) FROM generate_series(1, 80) n");
    source.run("SELECT pgnfs.copy('data', 'a', 'b/' || n) FROM generate_series(1, 64) n");

    assertThat(replicate().files()).isEqualTo(65 * 81 + 2);

    assertThat(new AsRoot(there.volume("copy")).names()).containsExactlyInAnyOrder("a", "b");
  }

  @Test
  void copyIsReadOnlyUntilItIsMadeWritableAndIsThenRefusedForGood() {
    IntStream.range(0, 20)
        .forEach(
            i -> root.write(root.create("file" + i), 0, AsRoot.noise(i, 1000), Stability.STABLE));
    replicate();
    var copy = new AsRoot(there.volume("copy"));
    AsRoot.assertRefused(FsError.READ_ONLY, () -> copy.create("new"));

    there.admin("copy").set(Changes.readOnly(false));
    assertThatThrownBy(this::replicate).hasMessageContaining("made writable");
    there.admin("copy").set(Changes.readOnly(true));
    replicate();
    there.admin("copy").set(Changes.readOnly(false));
    copy.create("new");
    there.admin("copy").set(Changes.readOnly(true));

    assertThatThrownBy(this::replicate).hasMessageContaining("changed on its own");
    assertThat(copy.names()).hasSize(21);
    assertThat(replicate(true).bytes()).isZero();
    assertThat(notes).singleElement().asString().contains("copy-until-");
    assertThat(copy.names()).hasSize(21);
    assertThat(snapshots(source, "data")).isEqualTo("mark");

    target.run("SELECT delete_volume(name, now_nanos()) FROM volume WHERE name ~ 'until'");
    there.active().vacuum();
    replicate();
  }

  @Test
  void newCopyHasTheSettingsOfItsSource() {
    var settings =
        new VolumePolicy.Change(1L << 30, 99L, Compression.ZSTD, true, null, null, false, "");
    here.admin("data").set(new VolumeChange(settings, null, null, null));
    root.write(root.create("file"), 0, Bytes.utf8("text ".repeat(9000)), Stability.STABLE);

    assertThat(replicate().bytes()).isBetween(1L, 1000L);

    String query =
        "SELECT (max_bytes, max_files, compression, dedup, relatime, snapshot_dir)::text FROM volume WHERE name = ";
    assertThat(target.text(query + "'copy'")).isEqualTo(source.text(query + "'data'"));
    assertThat(served(there.volume("copy"))).isEqualTo(served(here.data()));
  }

  @Test
  void volumeThatIsNoCopyOfThisOneIsRefused() {
    there.createVolume("copy");
    assertThatThrownBy(this::replicate).hasMessageContaining("is no copy");
    var name = new VolumeName("data");
    assertThatThrownBy(
            () ->
                new Replication(here.pool(), name, here.pool(), name, "default", notes::add)
                    .round(true, new Tally()))
        .hasMessageContaining("the source itself");
    replicate(true);
    here.catalog().delete(name);
    here.createVolume("data");

    assertThatThrownBy(this::replicate).hasMessageContaining("which the source does not have");
  }

  @Test
  void sourceThatWentBackInTimeTakesNothingFromTheCopy() {
    root.create("early");
    replicate();
    // The snapshots of a backup are all that replication looks at before it refuses.
    source.run(
        "CREATE TEMPORARY TABLE backup AS TABLE snapshot; SELECT pgnfs.write_file('data', 'late', '')");
    here.admin("data").create("late");
    replicate();
    source.run("DELETE FROM snapshot; INSERT INTO snapshot TABLE backup");

    assertThatThrownBy(this::replicate).hasMessageContaining("changes that the source has lost");

    assertThat(new AsRoot(there.volume("copy")).names()).containsExactlyInAnyOrder("early", "late");
    assertThat(snapshots(target, "copy")).isEqualTo("late mark");
  }

  @Test
  void snapshotsOfTheCopyItselfStayAndThoseThatCannotComeAreNamed() {
    here.admin("data").set(Changes.retention(Duration.ofDays(1), null));
    here.admin("data").create("reused");
    String early = source.text("SELECT show_instant(clock_timestamp())");
    root.create("file");
    replicate();
    there.admin("copy").create("own");
    here.admin("data").create("own");
    source.run(
        "SELECT take_snapshot_at(volume_for('data', true), 'past', '%s', now_nanos()), pgnfs.drop_snapshot('data', 'reused')"
            .formatted(early));
    here.admin("data").create("reused");

    assertThat(replicate()).returns(1L, Tally::newSnapshots).returns(1L, Tally::deletedSnapshots);

    assertSameAt("reused");
    assertThat(snapshots(target, "copy")).isEqualTo("own reused mark");
    assertThat(notes)
        .satisfiesExactly(
            line -> assertThat(line).contains("own by that name"),
            line -> assertThat(line).contains("past"));
  }

  @Test
  void damageDoesNotSpreadAndAReplacedFileEndsIt() {
    replicate();
    source.run(
        "SELECT pgnfs.write_file('data', 'file', 'sound'); UPDATE blob SET packed = NULL, plain = 'wrong'");

    assertThatThrownBy(this::replicate).hasMessageContaining("damaged");

    assertThat(new AsRoot(there.volume("copy")).names()).isEmpty();
    source.run("SELECT pgnfs.write_file('data', 'file', 'sound')");
    replicate();
  }

  /** Returns what a server shows of a tree, by path. */
  private static Map<String, List<Object>> served(FileSystem fs) {
    Map<String, List<Object>> files = new TreeMap<>();
    walk(fs, fs.root(), "", files);
    return files;
  }

  private static void walk(
      FileSystem fs, InodeId id, String path, Map<String, List<Object>> files) {
    Attributes file = fs.attributes(id);
    List<Object> seen =
        new ArrayList<>(
            List.of(
                file.type(),
                file.mode(),
                file.links(),
                file.size(),
                file.mtime(),
                String.valueOf(file.acl())));
    fs.xattrNames(Caller.ROOT, id)
        .forEach(name -> seen.add(List.of(name, fs.xattr(Caller.ROOT, id, name))));
    if (file.type() == FileType.DIRECTORY) {
      for (Page.Item item : fs.list(Caller.ROOT, id, 0, 100).items()) {
        walk(fs, item.file().id(), path + "/" + item.name(), files);
      }
    } else {
      LongStream.of(0, MIB - 8000, 2 * MIB - 8000, (1L << 40) - 8000)
          .forEach(at -> seen.add(fs.read(Caller.ROOT, id, at, 24_000).bytes().crc32c()));
    }
    files.put(path, seen);
  }
}
