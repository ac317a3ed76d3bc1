package pgnfs.maintenance;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.regex.Pattern;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import pgnfs.base.Bytes;
import pgnfs.fs.Caller;
import pgnfs.fs.FsError;
import pgnfs.fs.Hold;
import pgnfs.fs.InodeId;
import pgnfs.fs.Name;
import pgnfs.fs.XattrMode;
import pgnfs.fs.XattrName;
import pgnfs.model.Compression;
import pgnfs.testing.AsRoot;
import pgnfs.testing.Eventually;

/** Each kind of damage is planted, and the checker names its file. */
class CheckerTest extends SpaceFixture {
  private static final Pattern NAMED = Pattern.compile("id\\(('\\w+')\\)");

  @BeforeEach
  void fill() {
    compress(Compression.OFF);
    tables.run(
        """
        SELECT pgnfs.write_file('data', 'a/b/file', '01234'), pgnfs.append_file('data', 'a/b/file', '56789'),
               pgnfs.write_file('data', 'linked', '')""");
    tables.run("SELECT pgnfs.sync('data')");
    InodeId linked = fs.lookup(Caller.ROOT, fs.root(), Name.of("linked")).file().id();
    fs.link(Caller.ROOT, linked, fs.root(), Name.of("twin"));
    fs.setXattr(
        Caller.ROOT,
        linked,
        new XattrName(Bytes.utf8("note")),
        Bytes.utf8("text"),
        XattrMode.EITHER);
    assertThat(storage.problems("data")).isEmpty();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
      UPDATE inode SET links = 3 WHERE id = id('twin')      | /twin: its link count is 3 but should be 2
      UPDATE inode SET links = 2 WHERE id = id('a')         | /a: its link count is 2 but should be 3
      UPDATE inode SET entries = 5 WHERE id = id('b')       | /a/b: it counts 5 entries but has 1
      DELETE FROM inode WHERE id = id('file')               | /a/b/file: it has a name but no inode
      DELETE FROM inode WHERE id = id('file')               | /a/b/file: it has contents but is no regular file
      DELETE FROM inode WHERE id = id('b')                  | /a/b: it holds 1 names but is no directory
      INSERT INTO inode SELECT * FROM inode WHERE id = id('b') | /a/b: it has 2 inodes
      DELETE FROM inode WHERE id = 1                                               | /: the root directory is missing
      DELETE FROM entry WHERE name = 'file'                 | null: no name leads to it
      UPDATE entry SET inode_id = id('b') WHERE name = 'linked' | /a/b: it is a directory with 2 names
      UPDATE inode SET parent = 1 WHERE id = id('b')        | /a/b: it records a parent and a name that it does not have
      UPDATE inode SET parent = id('b') WHERE id = id('a'); UPDATE entry SET directory_id = id('b') WHERE name = 'a' | null: the root does not lead to this directory
      UPDATE extent SET start = 3 WHERE start = 5           | /a/b/file: two extents overlap at 3
      UPDATE extent SET start = 1048575 WHERE start = 5     | /a/b/file: the extent at 1048575 is empty or crosses
      UPDATE extent SET blob_offset = 1 WHERE start = 5     | /a/b/file: the extent at 5 has no blob
      DELETE FROM blob | /a/b/file: the extent at 0 has no blob
      DELETE FROM extent WHERE start = 5                    | /a/b/file: it counts 10 bytes of contents but has 5
      UPDATE inode SET size = 7 WHERE id = id('file')       | /a/b/file: its contents go on to 10, beyond its size of 7
      DELETE FROM xattr                                     | /twin: it counts 8 bytes of extended attributes but has 0
      INSERT INTO orphan SELECT volume_id, id FROM inode WHERE id = id('file') | /a/b/file: it is wrongly listed for deletion
      UPDATE inode SET links = 0 WHERE id = id('file'); DELETE FROM entry WHERE name = 'file' | null: it has no link but is not listed
      UPDATE log SET used_bytes = 11                        | /: the volume counts 11 bytes in 5 files but has 18 in 5
      UPDATE log SET last_inode = 1; SELECT setval('inode_ids', 1) | /a/b/file: it has an id that the volume does not count
      UPDATE log SET last_cookie = 0; SELECT setval('cookies', 1) | /a/b/file: it has an id that the volume does not count
      UPDATE log SET last_blob = 0; SELECT setval('blob_ids', 1, false) | /a/b/file: it has an id that the volume does not count
      UPDATE log SET used_files = 4                         | /: the volume counts 18 bytes in 4 files but has 18 in 5
      UPDATE blob SET plain = '01235' WHERE plain = '01234' | /a/b/file: its contents are damaged
      UPDATE blob SET codec = 1                             | /a/b/file: its contents are damaged
      """)
  void damageIsFound(String damage, String problem) {
    tables.run(
        NAMED
            .matcher(damage)
            .replaceAll(
                name -> tables.text("SELECT inode_id FROM entry WHERE name = " + name.group(1))));

    assertThat(storage.problems("data")).anyMatch(found -> found.startsWith(problem));
  }

  @Test
  void damageThatOnlyASnapshotHasIsNamedWithIt() {
    admin.create("monday");
    try (Hold everything = storage.volumes().holdAll()) {
      tables.run(
          "SELECT pgnfs.write_file('data', 'a/b/file', 'new'); UPDATE blob SET plain = 'wrong' WHERE plain = '01234'");
      assertOnlyMondayIsDamaged();
    }
    Eventually.await(
        "the old file is deleted", () -> tables.number("SELECT count(*) FROM orphan") == 0);
    assertOnlyMondayIsDamaged();
  }

  private void assertOnlyMondayIsDamaged() {
    assertThat(storage.problems("data"))
        .singleElement()
        .asString()
        .startsWith("/a/b/file: its contents in snapshot monday are damaged");
  }

  @Test
  void damagedZstdIsAnErrorForItsReadAlone() {
    compress(Compression.ZSTD);
    InodeId file = put("text", log(MIB + 5000));
    tables.run("UPDATE blob SET codec = 0 WHERE length = 5000");
    storage.active().dropCaches();

    assertThat(root.read(file, 0)).isEqualTo(log(MIB));
    AsRoot.assertRefused(FsError.IO, () -> root.read(file, MIB));
    assertThat(tables.failureOf("SELECT pgnfs.read_file('data', 'text', 1048576)"))
        .isEqualTo("XX001");
  }

  @Test
  void busyVolumeOfSeveralBatchesShowsNoDamage() {
    tables.run(
        "SELECT count(pgnfs.write_file('data', n % 7 || '/' || n, 'text')) FROM generate_series(1, 5200) n");
    var isDone = new AtomicBoolean();
    CompletableFuture<Boolean> churn =
        Eventually.inThread(
            () -> {
              while (!isDone.get()) {
                fs.link(Caller.ROOT, put("new", log(100)), fs.root(), Name.of("other"));
                remove("new");
                remove("other");
                storage.cleanup().reclaim();
              }
              return true;
            });

    List<String> problems = storage.problems("data");
    isDone.set(true);
    churn.join();
    assertThat(problems).isEmpty();
  }
}
