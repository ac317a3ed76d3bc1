package pgnfs.maintenance;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Ticker;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executors;
import java.util.function.LongSupplier;
import org.junit.jupiter.api.Test;
import pgnfs.db.Database;
import pgnfs.fs.Caller;
import pgnfs.fs.FileSystem;
import pgnfs.fs.InodeId;
import pgnfs.fs.Name;
import pgnfs.fs.Removal;
import pgnfs.fs.Stability;
import pgnfs.fs.VolumeId;
import pgnfs.testing.AsRoot;
import pgnfs.testing.Eventually;
import pgnfs.testing.Tables;

/** A client waits for the rescue of a full disk, so each part of that has a bound. */
class EmergencyReclaimTest extends SpaceFixture {
  private final Map<VolumeId, Long> turnover = new HashMap<>();

  @Test
  void rescueFreesDeletedFilesAndVacuums() {
    InodeId kept = put("kept", AsRoot.noise(1, MIB));
    long needed = count("blob");
    leaveGarbage(fs);
    assertThat(count("blob")).isGreaterThan(needed);

    rescue(() -> 0).run();

    assertThat(count("blob")).isEqualTo(needed);
    assertThat(vacuums("blob")).isOne();
    assertThat(stored(kept)).isEqualTo(AsRoot.noise(1, MIB));
  }

  @Test
  void rescueIsRepeatedOnlyAfterAWriteOrADeletion() {
    EmergencyReclaim rescue = rescue(() -> 0);
    rescue.run();
    leaveGarbage(fs);

    rescue.run();
    assertThat(count("blob")).isPositive();
    assertThat(vacuums("blob")).isOne();

    turnover.put(fs.id(), 1L);
    rescue.run();
    assertThat(count("blob")).isZero();
    assertThat(vacuums("blob")).isEqualTo(2);
  }

  /** Volumes are swept by name, and here the first takes all the time that there is. */
  @Test
  void sweepsThatRunOutOfTimeAreLeftButWhatTheyFreedIsVacuumed() {
    FileSystem later = storage.createVolume("later");
    leaveGarbage(fs);
    leaveGarbage(later);

    rescue(() -> blobs(fs) == 0 ? Duration.ofSeconds(5).toNanos() : 0).run();

    assertThat(blobs(fs)).isZero();
    assertThat(blobs(later)).isPositive();
    assertThat(vacuums("blob")).isOne();
  }

  @Test
  void vacuumGivesUpOnATableThatTakesTooLongAndGoesOnToTheOthers() {
    List<String> names =
        new TableUpkeep(storage.pool())
            .tables(false).stream().map(TableUpkeep.Table::name).toList();
    String slow = names.get(0);
    try (var obstacle = new Tables(storage.database())) {
      obstacle.run("BEGIN; LOCK " + slow + " IN SHARE UPDATE EXCLUSIVE MODE");
      // In a thread, because the test's time limit cannot interrupt a statement.
      var done = Eventually.inThread(Executors.callable(rescue(() -> 0)));
      Eventually.await("the rescue ends", done::isDone);
      done.join();
    }

    assertThat(names).filteredOn(name -> vacuums(name) == 0).containsExactly(slow);
  }

  @Test
  void vacuumThatNeededTheReserveDoesNotLeaveWritesRefused() {
    // ANALYZE evaluates an index's expression, and this one finds the disk full once.
    tables.run(
        """
        CREATE SEQUENCE calls;
        CREATE FUNCTION full_once(n bigint) RETURNS bigint LANGUAGE plpgsql IMMUTABLE
        AS 'BEGIN IF nextval(''pgnfs_store.calls'') = 2 THEN RAISE disk_full; END IF; RETURN n; END';
        CREATE TABLE tight AS SELECT 1::bigint AS n;
        CREATE INDEX ON tight (full_once(n))""");

    vacuum().all(false);

    assertThat(tables.number("SELECT last_value FROM calls")).isEqualTo(3);
    assertThat(storage.pool().reserve().hasRoomFor(0)).isTrue();
    root.create("fits");
  }

  private static void leaveGarbage(FileSystem volume) {
    var top = new AsRoot(volume);
    top.write(top.create("garbage"), 0, AsRoot.noise(2, MIB), Stability.STABLE);
    volume.remove(Caller.ROOT, volume.root(), Name.of("garbage"), Removal.ANY);
  }

  private long blobs(FileSystem volume) {
    return count("blob WHERE pool_id = " + volume.id().value());
  }

  private long vacuums(String table) {
    return tables.number("SELECT pg_stat_get_vacuum_count('" + table + "'::regclass)");
  }

  private EmergencyReclaim rescue(LongSupplier nanos) {
    var ticker =
        new Ticker() {
          @Override
          public long read() {
            return nanos.getAsLong();
          }
        };
    var host =
        new Maintenance.Host(
            "default",
            clock,
            ticker,
            () -> false,
            turnover,
            new WriteThrottle(ticker),
            new Observer() {});
    return new EmergencyReclaim(storage.pool(), host, vacuum());
  }

  private Vacuum vacuum() {
    Database database = storage.pool();
    var scheduler = new Scheduler(new MaintenanceRecords(database), clock, new Observer() {});
    return new Vacuum(new TableUpkeep(database), database.reserve(), scheduler);
  }
}
