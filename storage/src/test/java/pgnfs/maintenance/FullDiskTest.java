package pgnfs.maintenance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;
import static pgnfs.testing.AsRoot.assertRefused;
import static pgnfs.testing.AsRoot.noise;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import pgnfs.db.Database;
import pgnfs.fs.Caller;
import pgnfs.fs.FsError;
import pgnfs.fs.FsException;
import pgnfs.fs.InodeId;
import pgnfs.fs.Name;
import pgnfs.fs.Usage;
import pgnfs.testing.Eventually;
import pgnfs.testing.SmallDisk;
import pgnfs.testing.Tables;

/** The disk is pretended, but what the tables take from it and give back is real. */
class FullDiskTest extends SpaceFixture {
  private static final long RESERVE = 8 * MIB;

  @Override
  MaintenanceSettings maintenance() {
    return MaintenanceSettings.DEFAULT;
  }

  @BeforeEach
  void awaitReserve() {
    assumeFalse(storage.pool().isDistributed(), "The workers of Citus have disks of their own.");
    Eventually.await("the reserve is filled", () -> reserve() == RESERVE);
  }

  @Test
  void fullDiskRefusesAdditionsAndKeepsItsReserveForRemovals() {
    SmallDisk disk = leave(4 * MIB);
    assertThat(available()).isBetween(3L * MIB, 4L * MIB);
    fill();

    for (int i = 0; i < 20; i++) {
      assertRefused(FsError.NO_SPACE, () -> root.create("more"));
    }
    assertThat(available()).isZero();
    assertThat(disk.bytes()).isGreaterThan(RESERVE - 2 * MIB);
    fs.rename(Caller.ROOT, fs.root(), Name.of("0"), fs.root(), Name.of("renamed"));
    remove("renamed");

    disk.enlarge(20 * MIB);
    assertThat(available()).isGreaterThan(17L * MIB);
    root.create("more");
    Eventually.await("the reserve is whole again", () -> reserve() == RESERVE);
  }

  @Test
  void emptiedTableGivesItsPagesBack() {
    SmallDisk disk = leave(12 * MIB);
    fill();

    root.names().forEach(this::remove);

    Eventually.await("df shows the room", () -> available() > 10 * MIB);
    root.create("again");
    assertThat(disk.bytes()).isGreaterThan(10L * MIB);
  }

  @Test
  void roomOfOldContentsIsGivenBackThoughNewerOnesEndTheTable() {
    SmallDisk disk = leave(12 * MIB);
    List<InodeId> files = fill();

    // The newest contents first move into pages near the end, and later have to move again.
    remove("7");
    remove("8");
    Eventually.await("a file can be made", () -> fits(() -> root.create("between")));
    disk.enlarge(-2 * MIB);
    for (int i = 0; i < 7; i++) {
      remove(Integer.toString(i));
    }

    awaitRoom(disk, 4 * MIB);
    for (int i = 9; i < files.size(); i++) {
      assertThat(stored(files.get(i))).isEqualTo(noise(i, MIB));
    }
    assertThat(storage.problems("data")).isEmpty();
  }

  @Test
  void roomOfOldSmallFilesIsGivenBackToo() {
    tables.run(
        """
        SELECT pgnfs.write_file('data', (n / 1000) || '/' || n,
                                (SELECT string_agg(sha256((n * 1000 + i)::text::bytea), '') FROM generate_series(1, 110) i))
          FROM generate_series(0, 1299) n;
        SELECT pgnfs.remove('data', '0', true)""");
    Eventually.await("the server has deleted them", () -> count("extent") == 300);
    String digest = "SELECT md5(pgnfs.read_file('data', '1/1299'))";
    String before = tables.text(digest);

    awaitRoom(leave(-3 * MIB), MIB);

    assertThat(tables.text(digest)).isEqualTo(before);
    assertThat(storage.problems("data")).isEmpty();
  }

  @Test
  void sqlWriterIsRefusedBeforeItFillsTheDisk() {
    SmallDisk disk = leave(3 * MIB);
    String write =
        """
        SELECT pgnfs.write_file('data', n::text, contents)
          FROM generate_series(1, %d) n,
               (SELECT string_agg(sha256(i::text::bytea), '') AS contents FROM generate_series(1, 32768) i) mebibyte""";
    // The disk is measured on the other connection meanwhile.
    try (var writer = new Tables(storage.database())) {
      writer.run(write.formatted(1));
      assertThat(writer.failureOf(write.formatted(9))).isEqualTo("53100");
    }
    assertThat(disk.bytes()).isGreaterThan(-MIB);
  }

  @Test
  void sqlWriterIsNotRefusedByAMeasurementThatNobodyRenews() {
    String write = "SELECT pgnfs.write_file('data', 'file', repeat('x', 100000)::bytea)";
    try (Database command = Database.open(storage.database().address(), 1)) {
      command.reserve().measureBy(() -> 0);
      assertThat(tables.failureOf(write)).isEqualTo("53100");
    }

    Eventually.await(
        "its session has ended",
        () ->
            count(
                    "pg_locks JOIN pg_database d ON d.oid = database"
                        + " WHERE classid = 1885826662 AND datname = current_database()")
                == 0);
    tables.run(write);
    assertThat(root.names()).containsExactly("file");
  }

  /** A transaction that is open at the wrong moment can keep one rescue from freeing anything. */
  private void awaitRoom(SmallDisk disk, long bytes) {
    Eventually.await("a file can be made", () -> fits(() -> root.create("again")));
    assertThat(disk.bytes() + reserve()).isGreaterThan(RESERVE + bytes);
  }

  private SmallDisk leave(long bytes) {
    var disk = new SmallDisk(tables, bytes);
    storage.pool().reserve().measureBy(disk);
    return disk;
  }

  /** Returns the files of a mebibyte that fitted, which are named by their places in the list. */
  private List<InodeId> fill() {
    List<InodeId> files = new ArrayList<>();
    while (fits(() -> files.add(put(Integer.toString(files.size()), noise(files.size(), MIB))))) {
      assertThat(files).hasSizeLessThan(20);
    }
    return files;
  }

  private static boolean fits(Runnable change) {
    try {
      change.run();
      return true;
    } catch (FsException e) {
      assertThat(e.error()).isEqualTo(FsError.NO_SPACE);
      return false;
    }
  }

  private long available() {
    Usage usage = fs.usage();
    return usage.totalBytes() - usage.usedBytes();
  }

  private long reserve() {
    return tables.number("SELECT pg_relation_size('reserve')");
  }
}
