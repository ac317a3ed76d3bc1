package pgnfs.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.time.Instant;
import org.junit.jupiter.api.Test;
import pgnfs.admin.VolumeAdmin;
import pgnfs.base.Bytes;
import pgnfs.base.UserError;
import pgnfs.fs.AttributeUpdate;
import pgnfs.fs.Caller;
import pgnfs.fs.FileOffset;
import pgnfs.fs.FsError;
import pgnfs.fs.InodeId;
import pgnfs.fs.Name;
import pgnfs.fs.Removal;
import pgnfs.fs.Stability;
import pgnfs.fs.View;
import pgnfs.testing.AsRoot;
import pgnfs.testing.Changes;
import pgnfs.testing.Eventually;

class SnapshotTest extends SqlFixture {
  @Test
  void snapshotKeepsWhatBothSidesChangeAfterwards() {
    InodeId file = put("nfs", "one");
    call("write_file", "'d/sql', 'one'");
    admin.create("first");
    root.write(file, 0, Bytes.utf8("two"), Stability.STABLE);
    root.fs().remove(Caller.ROOT, root.fs().root(), Name.of("nfs"), Removal.FILE);
    call("write_file", "'d/sql', 'two'");
    call("create_snapshot", "'second'");
    call("remove", "'d', recursive => true");
    storage.restart();

    assertThat(contents(".snapshots/first/nfs")).isEqualTo("one");
    assertThat(contents(".snapshots/first/d/sql")).isEqualTo("one");
    assertThat(contents(".snapshots/second/d/sql")).isEqualTo("two");
    assertThat(
            sql.text("SELECT encode(pgnfs.read_file('data', 'nfs', as_of => 'first'), 'escape')"))
        .isEqualTo("one");
    assertThat(new AsRoot(storage.data()).names()).isEmpty();
  }

  @Test
  void eachDirectoryListsTheSnapshotsThatHaveIt() {
    admin.create("early");
    call("write_file", "'d/file', 'x'");
    admin.create("late");
    InodeId list = at("d/.snapshots").id();

    assertThat(root.fs().list(Caller.ROOT, list, 0, 10).items())
        .extracting(item -> item.name().toString())
        .containsExactly("late");
    assertThat(root.fs().parent(Caller.ROOT, at("d/.snapshots/late").id()).file().id())
        .isEqualTo(list);
    assertThat(root.fs().parent(Caller.ROOT, list).file().id()).isEqualTo(at("d").id());
    assertThat(at("d/.snapshots/late/file").id().fileId()).isNotEqualTo(at("d/file").id().fileId());
  }

  @Test
  void directoryOfSnapshotsExistsOnlyWhereItHasSomethingToShow() {
    call("write_file", "'old/file', 'x'");
    AsRoot.assertRefused(FsError.NOT_FOUND, () -> at(".snapshots"));
    admin.create("first");
    call("remove", "'old', recursive => true");
    call("make_directory", "'new'");
    call("restore", "'first', 'old'"); // The newest snapshot now lacks it.
    call("make_directory", "'newer'");
    admin.set(Changes.retention(Duration.ofHours(1), null));
    call("make_directory", "'newest'");

    assertThat(contents("old/.snapshots/first/file")).isEqualTo("x");
    assertThat(at("new/.snapshots").id().view()).isEqualTo(View.SNAPSHOTS);
    AsRoot.assertRefused(FsError.NOT_FOUND, () -> at("newer/.snapshots"));
    AsRoot.assertRefused(FsError.NOT_FOUND, () -> at("newest/.snapshots"));
    var longAgo = Instant.now().minusSeconds(61);
    root.fs()
        .setAttributes(Caller.ROOT, at("newer").id(), AttributeUpdate.NONE.withBirthTime(longAgo));
    assertThat(at("newer/.snapshots").id().view()).isEqualTo(View.SNAPSHOTS);
  }

  @Test
  void realNameWinsAndOursCanBeRenamedOrHidden() {
    put("file", "old");
    admin.create("first");
    call("write_file", "'.snapshots/first/file', 'golden'");
    assertThat(contents(".snapshots/first/file")).isEqualTo("golden");

    admin.set(Changes.snapshotDirectory(".zfs"));
    call("rename", "'.snapshots', 'moved'");
    assertThat(contents(".zfs/first/file")).isEqualTo("old");
    AsRoot.assertRefused(FsError.NOT_FOUND, () -> at(".snapshots"));
    put(".zfs", "mine");
    assertThat(contents(".zfs")).isEqualTo("mine");

    admin.set(Changes.snapshotDirectory(""));
    call("remove", "'.zfs'");
    AsRoot.assertRefused(FsError.NOT_FOUND, () -> at(".zfs"));
    assertThatThrownBy(() -> Changes.snapshotDirectory("a/b")).isInstanceOf(UserError.class);
  }

  @Test
  void pastIsReadOnlyAndKeepsItsPermissions() {
    InodeId file = put("file", "secret");
    root.chmod(file, 0600);
    admin.create("then");
    root.chmod(file, 0644);
    InodeId past = at(".snapshots/then/file").id();

    AsRoot.assertRefused(FsError.ACCESS_DENIED, () -> root.fs().read(Caller.of(7, 7), past, 0, 1));
    AsRoot.assertRefused(FsError.READ_ONLY, () -> root.chmod(past, 0644));
    AsRoot.assertRefused(
        FsError.READ_ONLY, () -> root.write(past, 0, Bytes.utf8("x"), Stability.STABLE));
    InodeId copy = root.create("copy");
    root.fs().copy(Caller.ROOT, new FileOffset(past, 0), new FileOffset(copy, 0), 6);
    assertThat(contents("copy")).isEqualTo("secret");

    admin.delete("then");
    AsRoot.assertRefused(FsError.STALE, () -> root.read(past, 0));
  }

  @Test
  void restoreKeepsHandlesAndSavesWhatItReplaces() {
    InodeId kept = put("kept", "one");
    put("removed", "gone");
    admin.create("good");
    root.write(kept, 0, Bytes.utf8("two!"), Stability.STABLE);
    root.fs().remove(Caller.ROOT, root.fs().root(), Name.of("removed"), Removal.FILE);
    InodeId added = put("added", "new");
    long change = root.fs().attributes(kept).change();

    String backup = admin.restore("good", Bytes.EMPTY, () -> {});

    assertThat(root.read(kept, 0)).isEqualTo(Bytes.utf8("one"));
    assertThat(root.fs().attributes(kept).change()).isGreaterThan(change);
    assertThat(root.names()).containsExactlyInAnyOrder("kept", "removed");
    assertThat(root.fs().usage().usedBytes()).isEqualTo(7);
    AsRoot.assertRefused(FsError.STALE, () -> root.read(added, 0));
    admin.restore(backup, Bytes.EMPTY, () -> {});
    assertThat(root.read(added, 0)).isEqualTo(Bytes.utf8("new"));
    assertThat(contents(".snapshots/good/removed")).isEqualTo("gone");
  }

  @Test
  void everyCommitInTheWindowCanBeRead() {
    Instant before = Instant.now();
    admin.set(Changes.retention(Duration.ofHours(1), null));
    InodeId file = put("file", "one");
    Instant between = Instant.now();
    root.write(file, 0, Bytes.utf8("two"), Stability.STABLE);

    assertThat(contents(".snapshots/@" + between + "/file")).isEqualTo("one");
    assertThat(sql.number("SELECT size FROM pgnfs.stat('data', 'file', '@" + between + "')"))
        .isEqualTo(3);
    AsRoot.assertRefused(FsError.NOT_FOUND, () -> at(".snapshots/@" + before));
    AsRoot.assertRefused(FsError.NOT_FOUND, () -> at(".snapshots/@" + between.plusSeconds(3600)));
  }

  @Test
  void serverTakesAndDeletesScheduledSnapshotsByItself() {
    admin.create("mine");
    admin.schedule(new VolumeAdmin.Schedule(Duration.ofSeconds(1), Duration.ofSeconds(2)));
    Eventually.await("one has been taken", () -> admin.list().size() > 1);
    VolumeAdmin.Summary first = admin.list().get(1);

    Eventually.await("it has gone", () -> !admin.list().contains(first));

    assertThat(admin.list())
        .extracting(VolumeAdmin.Summary::name)
        .startsWith("mine")
        .hasSizeGreaterThan(1);
  }

  @Test
  void scheduleThatWouldOutgrowTheLimitIsRefused() {
    var large = new VolumeAdmin.Schedule(Duration.ofHours(1), Duration.ofHours(9_995));
    admin.schedule(large);
    admin.create("one");
    admin.create("two");

    assertThatThrownBy(
            () ->
                admin.schedule(new VolumeAdmin.Schedule(Duration.ofHours(1), Duration.ofDays(500))))
        .hasMessageContaining("12,003 snapshots");
    assertThatThrownBy(
            () -> admin.schedule(new VolumeAdmin.Schedule(Duration.ofDays(1), Duration.ofDays(2))))
        .hasMessageContaining("10,001 snapshots");
    assertThat(admin.schedules()).containsExactly(large);
  }

  @Test
  void volumeAtTheLimitCanBeRestoredAndCheckedAndKeepsToItsSchedule() {
    put("file", "one");
    admin.create("good");
    call("write_file", "'file', 'two'");
    sql.run(
        """
        INSERT INTO pgnfs_store.snapshot (volume_id, name, position, change_set, time, used_bytes, used_files)
        SELECT volume_id, 's' || n, position, change_set, time, used_bytes, used_files
          FROM pgnfs_store.snapshot, generate_series(2, 10000) n;
        INSERT INTO pgnfs_store.schedule SELECT id, 3600e9, 7200e9 FROM pgnfs_store.volume""");

    assertThatThrownBy(() -> admin.create("more")).hasMessageContaining("at most 10,000");
    admin.restore("good", Bytes.EMPTY, () -> {});
    assertThat(contents("file")).isEqualTo("one");
    assertThat(storage.problems("data")).isEmpty();
    Eventually.await(
        "the schedule has taken one",
        () -> sql.number("SELECT count(schedule) FROM pgnfs_store.snapshot") > 0);
  }

  @Test
  void scheduleThatFailsStopsNeitherAnotherNorTheExpiryOfTheFeed() {
    sql.run("ALTER TABLE pgnfs_store.snapshot ADD CHECK (schedule <> 1e9)");
    admin.schedule(new VolumeAdmin.Schedule(Duration.ofSeconds(1), Duration.ofHours(1)));
    admin.schedule(new VolumeAdmin.Schedule(Duration.ofHours(1), Duration.ofHours(1)));
    admin.set(Changes.retention(null, Duration.ofMillis(1)));
    put("file", "one");

    Eventually.await("the other has taken one", () -> !admin.list().isEmpty());
    Eventually.await(
        "the feed is empty", () -> sql.number("SELECT count(*) FROM pgnfs.changes('data')") == 0);
  }

  @Test
  void mistakesGetOneSentence() {
    admin.create("taken");

    assertThatThrownBy(() -> admin.restore("none", Bytes.EMPTY, () -> {}))
        .hasMessage("There is no snapshot named none.");
    assertThatThrownBy(() -> admin.create("a/b")).hasMessageStartingWith("A snapshot's name has");
    assertThat(admin.list()).hasSize(1);
  }
}
