package pgnfs.transfer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import pgnfs.base.Bytes;
import pgnfs.db.Database;
import pgnfs.fs.Caller;
import pgnfs.fs.InodeId;
import pgnfs.fs.Name;
import pgnfs.fs.VolumeName;
import pgnfs.maintenance.Cleanup;
import pgnfs.testing.AsRoot;
import pgnfs.testing.Tables;
import pgnfs.testing.TestStorage;

/**
 * A volume that is being served, and a directory for shell scripts. GNU's tools make and judge the
 * trees. The volume is checked after each test.
 */
@Timeout(120)
abstract class TransferFixture {
  static final VolumeName DATA = new VolumeName("data");

  /**
   * Lists all that a tree is compared by. A hard link shows in the count, and as its first name.
   */
  private static final String DESCRIBE =
      """
      cd "%s"
      find . -type d -printf '%%p d %%m %%U:%%G %%T@\\n' -o -printf '%%p %%y %%m %%U:%%G %%T@ %%n %%s %%l\\n' | sort
      find . -type f -size -99M -execdir cksum {} + | sort
      find . -type b,c -exec stat -c '%%n %%t:%%T' {} + | sort
      find . ! -type d -links +1 -printf '%%p %%i\\n' | sort | awk '!($2 in first) { first[$2] = $1 } { print $1, first[$2] }'
      find . -maxdepth 3 -print0 | sort -z | xargs -0 getfattr -hd -e hex
      """;

  static final ImportOptions USER_XATTRS_ONLY =
      new ImportOptions(true, false, false, List.of(), null);
  static final ImportOptions CHECKSUM = new ImportOptions(false, false, true, List.of(), null);

  @TempDir Path scratch;
  TestStorage storage;
  Database database;
  Tables tables;
  final List<String> problems = new CopyOnWriteArrayList<>();

  @BeforeEach
  void start() throws IOException {
    assumeTrue(
        System.getenv("PGNFS_TEST_SKIP_NOTHING") != null
            || Files.exists(Path.of("/usr/bin/getfattr")),
        "needs Linux with the package attr");
    storage = TestStorage.start();
    database = storage.pool();
    tables = storage.connect();
  }

  @AfterEach
  void checkVolume() {
    if (storage != null) {
      try (TestStorage closing = storage) {
        assertSound();
      }
    }
  }

  void assertSound() {
    assertThat(storage.problems("data")).isEmpty();
    for (String table : List.of("inode", "entry", "extent", "xattr")) {
      assertThat(tables.number("SELECT count(*) FROM " + table + " WHERE since > committed()"))
          .as(table)
          .isZero();
    }
  }

  String sh(String script) throws IOException {
    var builder =
        new ProcessBuilder("bash", "-euo", "pipefail", "-c", script)
            .directory(scratch.toFile())
            .redirectErrorStream(true);
    builder.environment().put("LC_ALL", "C");
    Process process = builder.start();
    String output =
        new String(process.getInputStream().readAllBytes(), StandardCharsets.ISO_8859_1);
    assertThat(process.onExit().join().exitValue()).as(output).isZero();
    return output;
  }

  List<String> describe(String directory) throws IOException {
    return sh(DESCRIBE.formatted(directory)).lines().toList();
  }

  void assertSameTree(String actual, String expected) throws IOException {
    assertThat(describe(actual)).containsExactlyElementsOf(describe(expected));
  }

  Transfer transfer(String directory) {
    return new Transfer(
        database, DATA, TreePath.parse(Bytes.utf8(directory)), new Report(problems::add));
  }

  boolean makeRoom(long bytes) {
    return new Cleanup(database, database.clock()).makeRoomFor(bytes);
  }

  Place place(String name) {
    return new Place(Bytes.utf8(scratch.resolve(name).toString()));
  }

  void importFrom(String name) {
    transfer("/").importFrom(place(name), ImportOptions.DEFAULT, this::makeRoom);
  }

  Report importFrom(String name, String directory, ImportOptions options) {
    Transfer transfer = transfer(directory);
    transfer.importFrom(place(name), options, this::makeRoom);
    return transfer.report();
  }

  void requireProgram(String path) {
    assumeTrue(
        System.getenv("PGNFS_TEST_SKIP_NOTHING") != null || Files.exists(Path.of(path)),
        "needs " + path);
  }

  void exportTo(String name) {
    exportTo(name, null);
  }

  void exportTo(String name, @Nullable String snapshot) {
    transfer("/").exportTo(place(name), snapshot, true);
  }

  /** Asks the server, which must have followed the import. */
  List<String> served() {
    return new AsRoot(storage.data()).names();
  }

  InodeId served(String name) {
    return storage.data().lookup(Caller.ROOT, storage.data().root(), Name.of(name)).file().id();
  }
}
