package pgnfs.transfer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import pgnfs.base.Bytes;
import pgnfs.base.UserError;
import pgnfs.fs.AttributeUpdate;
import pgnfs.fs.Caller;
import pgnfs.fs.FileSystem;
import pgnfs.fs.InodeId;
import pgnfs.fs.NewTime;
import pgnfs.fs.Stability;
import pgnfs.fs.XattrMode;
import pgnfs.fs.XattrName;
import pgnfs.testing.AsRoot;
import pgnfs.testing.Changes;
import pgnfs.testing.Eventually;
import pgnfs.testing.Tables;

/** An import beside a server, snapshots, quotas and earlier imports. */
class ImportIT extends TransferFixture {
  private static final String LARGE = "mkdir in; head -c 20M /dev/urandom >in/large; ";
  private static final String WAITING =
      "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND query LIKE 'SELECT FROM unnest%FOR UPDATE%'";

  @Test
  void serverShowsWhatReplacedThatWhichItHadCached() throws IOException {
    var root = new AsRoot(storage.data());
    FileSystem fs = storage.data();
    root.write(root.create("file"), 0, Bytes.utf8("old"), Stability.STABLE);
    root.create("other");
    fs.setXattr(Caller.ROOT, fs.root(), XattrName.of("key"), Bytes.utf8("old"), XattrMode.CREATE);
    assertThat(served()).hasSize(2);
    sh("mkdir -m 750 in; printf new >in/file; touch in/added; setfattr -n user.key -v new in");
    importFrom("in");
    assertThat(served()).containsExactlyInAnyOrder("file", "other", "added");
    assertThat(root.read(served("file"), 0)).hasToString("new");
    assertThat(fs.attributes(fs.root()).mode()).isEqualTo(0750);
    assertThat(fs.xattr(Caller.ROOT, fs.root(), XattrName.of("key"))).hasToString("new");
  }

  @Test
  void snapshotsKeepWhatAnImportReplacesAndRestoreIt() throws IOException {
    storage.admin("data").set(Changes.retention(Duration.ofDays(1), null));
    sh(
        """
        mkdir -p a/d b/d; echo 1 >a/d/f; ln a/d/f a/g; echo 22 >b/d/f; ln -s d b/g; echo 3 >b/h
        setfattr -n user.k -v 1 a/d a/d/f; setfattr -n user.l -v 2 b/d b/h; chmod 700 b/d
        setfattr -n user.k -v 2 b/d
        """);
    importFrom("a");
    storage.admin("data").create("first");
    importFrom("b");
    exportTo("then", "first");
    exportTo("now");
    assertSameTree("then", "a");
    assertSameTree("now", "b");
    assertSound();
    storage.admin("data").restore("first", Bytes.EMPTY, () -> {});
    exportTo("restored");
    assertSameTree("restored", "a");
  }

  @Test
  void feedTellsOfEachFile() throws IOException {
    storage.admin("data").set(Changes.retention(null, Duration.ofDays(1)));
    sh("mkdir -p in/d; echo 1 >in/d/f; ln in/d/f in/d/g; tar --sort=name -cf in.tar -C in d");
    importFrom("in.tar");
    assertThat(
            tables.text(
                "SELECT string_agg(kind || ' ' || encode(path, 'escape'), ', ' ORDER BY cursor) FROM change"))
        .isEqualTo("create /d, create /d/f, write /d/f, create /d/g");
  }

  @Test
  void secondRunWithChecksumStoresOnlyWhatDiffersUnderTheSameSizeAndTime() throws IOException {
    sh(LARGE + "echo 1 >in/same; echo 2 >in/small; touch -d 2020-01-01 in/*");
    importFrom("in");
    List<InodeId> before = Stream.of("large", "same", "small").map(this::served).toList();
    long blobs = tables.number("SELECT last_value FROM blob_ids");
    importFrom("in");
    assertThat(Stream.of("large", "same", "small").map(this::served)).isEqualTo(before);
    assertThat(tables.number("SELECT last_value FROM blob_ids")).isEqualTo(blobs);

    sh(
        "echo 3 >in/small; echo changed | dd of=in/large bs=1M seek=18 conv=notrunc status=none; touch -d 2020-01-01 in/*");
    assertThat(importFrom("in", "/", ImportOptions.DEFAULT).bytes()).isZero();
    assertThat(importFrom("in", "/", CHECKSUM).unchanged()).isEqualTo(2);
    assertThat(tables.number("SELECT last_value FROM blob_ids")).isEqualTo(blobs + 4 + 1);
    exportTo("out");
    assertSameTree("out", "in");
  }

  @Test
  void secondRunSeesAChangeThatADeadServerLeftInTheJournal() throws IOException {
    sh("mkdir in; printf old >in/file");
    importFrom("in");
    InodeId file = served("file");
    FileSystem fs = storage.data();
    var mtime = new NewTime.At(fs.attributes(file).mtime());
    tables.run("BEGIN; LOCK journal_checkpoint IN EXCLUSIVE MODE");
    new AsRoot(fs).write(file, 0, Bytes.utf8("new"), Stability.STABLE);
    fs.setAttributes(Caller.ROOT, file, AttributeUpdate.NONE.withMtime(mtime));
    storage.active().abandon();
    tables.run("SELECT pg_sleep(0.1); COMMIT"); // A batch that was under way gives up meanwhile.

    importFrom("in", "/", CHECKSUM);

    assertThat(tables.text("SELECT encode(pgnfs.read_file('data', 'file'), 'escape')"))
        .isEqualTo("old");
  }

  @Test
  void archiveThatIsCutShortLeavesTheOldFileAndNoPartialOne() throws IOException {
    var root = new AsRoot(storage.data());
    root.write(root.create("large"), 0, Bytes.utf8("old"), Stability.STABLE);
    sh(
        LARGE
            + "tar -cf in.tar -C in .; head -c 18M in.tar >cut.tar; head -c 700 in.tar >header.tar");
    for (String archive : List.of("cut.tar", "header.tar")) {
      assertThatThrownBy(() -> importFrom(archive)).hasMessageContaining("cut short");
    }
    tables.run("SELECT pgnfs.sync('data')");
    assertThat(served()).containsExactly("large");
    assertThat(root.read(served("large"), 0)).hasToString("old");
  }

  @Test
  void quotaStopsAnImportWhichGoesOnOnceItIsRaised() throws IOException {
    sh(LARGE);
    tables.run(
        "SELECT set_policy(volume_for('data', true), 10000000, NULL, NULL, NULL, NULL, NULL, NULL, NULL, now_nanos())");
    assertThatThrownBy(() -> importFrom("in"))
        .isInstanceOf(UserError.class)
        .hasMessageContaining("is full");
    assertThat(tables.number("SELECT count(*) FROM pgnfs.stat('data', 'large')")).isZero();
    String partial = tables.text("SELECT name FROM pgnfs.list('data', '/')");
    assertThat(problems).singleElement().asString().contains(partial, "./large", "delete it");
    assertSound();

    tables.run(
        "SELECT set_policy(volume_for('data', true), 21000000, NULL, NULL, NULL, NULL, NULL, NULL, NULL, now_nanos())");
    importFrom("in");
    assertThat(tables.number("SELECT count(*) FROM blob"))
        .as("none was stored twice")
        .isEqualTo(20);
    exportTo("out");
    assertSameTree("out", "in");
  }

  @Test
  void volumeCompressesAndDeduplicatesWhatIsImported() throws IOException {
    tables.run(
        "SELECT set_policy(volume_for('data', true), NULL, NULL, 'zstd', true, NULL, NULL, NULL, NULL, now_nanos())");
    sh("mkdir in; seq 100000 >in/a; cp in/a in/b");
    importFrom("in");
    assertThat(tables.text("SELECT array_agg(codec) FROM blob")).isEqualTo("{1}");
    exportTo("out");
    assertSameTree("out", "in");
  }

  @Test
  void laterMemberOfTheSameNameWins() throws IOException {
    sh("echo 1 >f; ln f g; tar -cf in.tar f g; rm f; echo 2 >f; tar -cf - f >>in.tar");
    importFrom("in.tar");
    exportTo("out");
    assertThat(sh("cat out/f out/g")).isEqualTo("2\n1\n");
  }

  @Test
  void importWaitsForATransactionThatIsTakingTheSameName() throws Exception {
    sh("mkdir in; printf imported >in/file");
    try (var application = new Tables(storage.database())) {
      application.run("BEGIN; SELECT pgnfs.write_file('data', 'file', 'theirs')");
      var importing = CompletableFuture.runAsync(() -> importFrom("in"));
      while (!importing.isDone()
          && tables.total("SELECT count(*) FROM pg_locks WHERE NOT granted") == 0) {
        Thread.sleep(10);
      }
      new AsRoot(storage.data()).create("clients-go-on");
      application.run("COMMIT");
      importing.get();
    }
    assertThat(new AsRoot(storage.data()).read(served("file"), 0)).hasToString("imported");
  }

  @Test
  void importThatWaitsForOneFileLeavesTheOthersToAnApplicationAndToClients() throws Exception {
    sh("mkdir in; for f in $(seq 6); do printf imported >in/$f; done");
    tables.run("SELECT pgnfs.write_file('data', f::text, 'old') FROM generate_series(1, 6) f");
    tables.run("SELECT pgnfs.sync('data')");
    try (var application = new Tables(storage.database())) {
      application.run("BEGIN; SELECT pgnfs.append_file('data', '3', 'theirs')");
      var importing = CompletableFuture.runAsync(() -> importFrom("in"));
      Eventually.await("the import waits for the name", () -> tables.number(WAITING) > 0);
      for (String name : List.of("1", "2", "4", "5", "6")) {
        new AsRoot(storage.data()).write(served(name), 0, Bytes.utf8("new"), Stability.STABLE);
      }
      application.run(
          "SELECT pgnfs.append_file('data', f::text, 'theirs') FROM generate_series(1, 6) f");
      application.run("COMMIT");
      importing.get();
    }
    exportTo("out");
    assertSameTree("out", "in");
  }

  @Test
  void largeFileWhoseTimeIsMovedIsStoredOnce() throws IOException {
    sh(LARGE + "tar --format=pax --pax-option=mtime:=20000000000 -cf in.tar -C in large");
    importFrom("in.tar");
    InodeId first = served("large");
    Report second = importFrom("in.tar", "/", CHECKSUM);

    assertThat(served("large")).isEqualTo(first);
    assertThat(second.remarks().orElseThrow()).contains("2262");
  }

  @Test
  void replacedFileLivesOnWhileItIsOpen() throws IOException {
    var root = new AsRoot(storage.data());
    InodeId old = root.create("file");
    root.write(old, 0, Bytes.utf8("old"), Stability.STABLE);
    sh("mkdir in; printf new >in/file");
    try (var open = storage.data().hold(old)) {
      importFrom("in");
      assertThat(root.read(served("file"), 0)).hasToString("new");
      assertThat(root.read(old, 0)).hasToString("old");
    }
    Eventually.await("it is gone", () -> tables.number("SELECT count(*) FROM extent") == 1);
  }

  @Test
  void exportShowsTheMomentAtWhichItBegan() throws Exception {
    sh(
        "mkdir in; head -c 2M /dev/urandom >in/a; echo 1 >in/z; tar --sort=name -cf in.tar -C in .; mkfifo pipe");
    importFrom("in.tar");
    var exporting = CompletableFuture.runAsync(() -> exportTo("pipe"));
    try (var pipe = new FileInputStream(scratch.resolve("pipe").toFile())) {
      tables.run("SELECT pgnfs.write_file('data', 'z', '2'), pgnfs.write_file('data', 'new', '3')");

      storage.active().vacuum();
      Files.copy(pipe, scratch.resolve("out.tar"));
    }
    exporting.get();
    assertThat(sh("tar -tf out.tar; tar -xOf out.tar ./z")).isEqualTo("./\n./a\n./z\n1\n");
  }

  @Test
  void everyLinkIsStoredWhenTheyFillSeveralBatches() throws IOException {
    Path file = Files.createFile(Files.createDirectory(scratch.resolve("in")).resolve("file"));
    for (int i = 0; i < 2000; i++) {
      Files.createLink(file.resolveSibling("link" + i), file);
    }
    importFrom("in");
    assertThat(tables.number("SELECT count(*) FROM pgnfs.list('data', '/')")).isEqualTo(2001);
    assertThat(storage.data().attributes(served("file")).links()).isEqualTo(2001);
  }

  @Test
  void secondRunNeedsNoRoomForFilesWithSeveralNames() throws IOException {
    sh(LARGE + "head -c 2M /dev/urandom >in/small; cp -al in copy; mv copy in");
    tables.run(
        "SELECT set_policy(volume_for('data', true), 23100000, NULL, NULL, NULL, NULL, NULL, NULL, NULL, now_nanos())");
    importFrom("in");
    importFrom("in");
    exportTo("out");
    assertSameTree("out", "in");
  }

  @Test
  void namesThatWerePartedInTheSourceArePartedInTheVolume() throws IOException {
    sh("mkdir -p in/a in/b in/c; echo 1 >in/a/f; ln in/a/f in/b; ln in/a/f in/c");
    importFrom("in");
    sh("cp -a --no-preserve=links in parted");
    importFrom("parted");
    exportTo("out");
    assertSameTree("out", "parted");
  }

  @Test
  void goodCopyRepairsDamagedFiles() throws IOException {
    sh(LARGE + "echo small >in/small");
    importFrom("in");
    tables.run(
        """
        UPDATE blob SET packed = NULL, plain = sha256(checksum)
         WHERE id IN (SELECT blob_id FROM extent WHERE length = 6 OR start = 10 << 20)""");

    importFrom("in", "/", CHECKSUM);
    exportTo("out");
    assertThat(problems).isEmpty();
    assertSameTree("out", "in");
    storage.active().vacuum();
  }

  @Test
  void directoryKeepsTheAttributesThatTheSourceLacks() throws IOException {
    sh(
        """
        mkdir -p a/d b/d; setfattr -n user.kept -v 1 a a/d; setfattr -n user.both -v 1 a/d
        setfattr -n user.both -v 2 b/d; setfattr -n user.new b/d; chmod 700 b
        """);
    importFrom("a");
    importFrom("b");
    exportTo("out");
    sh("setfattr -n user.kept -v 1 b b/d");
    assertSameTree("out", "b");
  }

  @Test
  void directoryGetsNoMoreAttributesThanAFileCanHave() throws IOException {
    sh(
        """
        mkdir d
        for n in a b; do
          tar --format=pax -cf $n.tar d --pax-option="$(seq -s, -f SCHILY.xattr.user.$n%g:=x 600)"
        done
        """);
    importFrom("a.tar");
    assertThatThrownBy(() -> importFrom("b.tar")).hasMessageContainingAll("/d", "no room");
    assertThat(storage.data().xattrNames(Caller.ROOT, served("d"))).hasSize(600);
  }

  @Test
  void attributeWhoseNameCouldNotBeListedIsDropped() throws IOException {
    sh(
        """
        touch f
        tar --format=pax -cf in.tar f --pax-option="$(seq -s, -f SCHILY.xattr.user.%0250g:=x 256)"
        """);
    importFrom("in.tar");
    assertThat(problems).singleElement().asString().contains("exceeds what a volume keeps");
    assertThat(storage.data().xattrNames(Caller.ROOT, served("f"))).hasSize(255);
  }

  @Test
  void secondImportOfADirectoryIsRefusedWhileTheFirstRuns() throws Exception {
    sh("mkdir other");
    importLargeWithAPause(
        () -> {
          assertThatThrownBy(() -> importFrom("in")).hasMessageContaining("Another import");
          transfer("elsewhere").importFrom(place("other"), ImportOptions.DEFAULT, this::makeRoom);
        });
    assertThat(problems).isEmpty();
    importFrom("in");
  }

  @Test
  void partialFileThatWasRolledBackIsNotPublished() throws Exception {
    importLargeWithAPause(() -> storage.admin("data").restore("early", Bytes.EMPTY, () -> {}));
    assertThat(problems).singleElement().asString().contains("./large", "changed it");
    assertThat(served()).isEmpty();
  }

  /** Runs a step when 16 MiB are stored. The snapshot "early" has the first 8. */
  private void importLargeWithAPause(Runnable step) throws Exception {
    sh(LARGE + "tar -cf in.tar -C in large; mkfifo pipe");
    byte[] archive = Files.readAllBytes(scratch.resolve("in.tar"));
    var importing = CompletableFuture.runAsync(() -> importFrom("pipe"));
    try (var pipe = new FileOutputStream(scratch.resolve("pipe").toFile())) {
      pipe.write(archive, 0, 10 << 20);
      awaitExtents(8);
      storage.admin("data").create("early");
      pipe.write(archive, 10 << 20, 8 << 20);
      awaitExtents(16);
      step.run();
      pipe.write(archive, 18 << 20, archive.length - (18 << 20));
    }
    importing.get();
  }

  private void awaitExtents(int count) throws Exception {
    Eventually.await(
        count + " MiB are stored", () -> tables.number("SELECT count(*) FROM extent") == count);
  }
}
