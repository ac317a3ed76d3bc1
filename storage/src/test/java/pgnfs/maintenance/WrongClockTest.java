package pgnfs.maintenance;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import pgnfs.admin.VolumeAdmin;
import pgnfs.base.Bytes;
import pgnfs.base.Nanos;
import pgnfs.fs.Attributes;
import pgnfs.fs.Caller;
import pgnfs.fs.FsError;
import pgnfs.fs.InodeId;
import pgnfs.fs.Stability;
import pgnfs.fs.View;
import pgnfs.testing.AsRoot;
import pgnfs.testing.Changes;
import pgnfs.testing.Eventually;

/** The server tends the volume in the background too, which changes no outcome. */
class WrongClockTest extends SpaceFixture {
  private static final Duration MOMENT = Duration.ofSeconds(20);
  private static final Duration HOUR = Duration.ofHours(1);
  private static final Duration DAY = Duration.ofDays(1);

  private final InodeId file = root.create("file");

  @BeforeEach
  void keepADay() {
    admin.set(Changes.retention(DAY, DAY));
    Tending.followClock(passes(), true, null);
  }

  @ParameterizedTest
  @CsvSource({
    "P400D,false",
    "-P400D,false",
    "PT2H,false",
    "-PT30M,false",
    "P400D,true",
    "-P400D,true"
  })
  void wrongClockDestroysNothingAndDoesNotOutlastItsCorrection(Duration error, boolean reboots) {
    admin.schedule(new VolumeAdmin.Schedule(HOUR, DAY));
    Instant first = write("one");
    pass(HOUR);
    List<VolumeAdmin.Summary> snapshots = admin.list();
    long changes = count("change");

    setError(error, reboots);
    Instant whileWrong = write("two");
    reclaim();
    setError(Duration.ZERO, reboots);
    Instant third = write("333");
    Instant fourth = write("444");

    assertThat(admin.list()).containsAll(snapshots);
    assertThat(count("change")).isEqualTo(changes + 3);
    assertThat(List.of(read(first), read(third), read(fourth)))
        .containsExactly("one", "333", "444");
    AsRoot.assertRefused(FsError.NOT_FOUND, () -> read(whileWrong));

    // The right clock now passes times that the wrong one may have shown.
    pass(HOUR.multipliedBy(3));
    assertThat(read(first.plus(Duration.ofMinutes(45)))).isEqualTo("one");
    assertThat(read(fourth.plus(HOUR.multipliedBy(2)).minus(MOMENT.multipliedBy(2))))
        .isEqualTo("444");

    pass(DAY);
    reclaim();
    assertThat(admin.list()).hasSize(1);
    assertThat(count("change")).isZero();
  }

  @ParameterizedTest
  @CsvSource({"P400D", "-P400D"})
  void wrongClockOfTheDatabaseAloneDoesNoHarm(Duration error) {
    Instant first = write("one");
    Instant idle = pass(HOUR.multipliedBy(20));
    pass(MOMENT);

    tables.run(
        "CREATE OR REPLACE FUNCTION now_nanos() RETURNS bigint LANGUAGE sql RETURN "
            + Nanos.of(clock.instant().plus(error)));
    tables.run("SELECT pgnfs.append_file('data', 'file', '+')");
    Instant second = pass(MOMENT);
    Instant third = write("333");

    assertThat(List.of(read(first), read(idle), read(second), read(third)))
        .containsExactly("one", "one", "one+", "333+");
    pass(HOUR.multipliedBy(5));
    assertThat(tables.text("SELECT string_agg(kind, ' ') FROM pgnfs.changes('data')"))
        .isEqualTo("write write");
  }

  @Test
  void commitOfASlowClockIsNoOlderThanTheLastLookAtAnIdleVolume() {
    admin.set(Changes.retention(DAY, HOUR));
    pass(Duration.ZERO);
    Instant slow = clock.advance(HOUR);
    clock.advance(HOUR.multipliedBy(2));
    long quiet = clock.uptime().nanos();
    tables.run(
        "CREATE OR REPLACE FUNCTION now_nanos() RETURNS bigint LANGUAGE sql RETURN "
            + Nanos.of(slow));
    tables.run("SELECT pgnfs.append_file('data', 'file', '+')");
    clock.advance(Duration.ofSeconds(1));

    Tending.run(passes(), quiet);

    assertThat(count("change")).isOne();
  }

  @Test
  void timePassesInOneRunWhileEveryCommitOfSqlIsAhead() {
    admin.set(Changes.retention(DAY, HOUR));
    long runs = count("clock_run");
    tables.run(
        "CREATE OR REPLACE FUNCTION now_nanos() RETURNS bigint LANGUAGE sql RETURN "
            + Nanos.of(clock.instant().plus(DAY)));

    for (int i = 0; i < 6; i++) {
      tables.run("SELECT pgnfs.append_file('data', 'file', '+')");
      pass(Duration.ofMinutes(25));
    }

    assertThat(count("clock_run")).isEqualTo(runs);
    assertThat(count("change")).isBetween(2L, 3L);
  }

  @Test
  void instantInAnOutageIsNotTakenForOneAfterALaterStepBack() {
    write("one");
    clock.reboot();
    Instant inOutage = clock.advance(HOUR);
    pass(HOUR);
    write("two");
    pass(Duration.ofMinutes(10));
    setError(Duration.ofMinutes(-120), false);
    write("333");
    pass(Duration.ofMinutes(5));
    setError(Duration.ZERO, false);

    assertThat(read(inOutage)).isEqualTo("one");
  }

  @Test
  void logThatHasAFutureTimeRecoversThoughNothingOnTheVolumeExpires() {
    admin.set(Changes.retention(Duration.ZERO, Duration.ZERO));
    clock.setError(Duration.ofDays(400));
    admin.create("wrong");
    clock.setError(Duration.ZERO);

    Eventually.await(
        "the log has the present time",
        () ->
            tables.number("SELECT time FROM log ORDER BY position DESC LIMIT 1")
                == Nanos.of(clock.instant()));
    admin.create("right");
    assertThat(admin.list().get(1).taken()).isEqualTo(clock.instant());
  }

  @Test
  void serverMovesTheWindowOfAVolumeThatHasNoFeedAndNoSchedule() {
    admin.set(Changes.retention(DAY, Duration.ZERO));

    // The first day might be noted by a look at the clock that began while the feed was on.
    for (int day = 0; day < 2; day++) {
      root.create("day " + day);
      long position = tables.number("SELECT max(position) FROM log");
      clock.advance(DAY.plus(MOMENT));

      Eventually.await(
          "the window has left the earlier commits behind",
          () -> tables.number("SELECT window_start(volume_for('data', false))") == position);
    }
  }

  @Test
  void snapshotThatAWrongClockNamedDoesNotTakeThePlaceOfTheRealOne() {
    admin.schedule(new VolumeAdmin.Schedule(HOUR, DAY));
    setError(HOUR.multipliedBy(3), false);
    setError(Duration.ZERO, false);
    pass(HOUR.multipliedBy(3));

    assertThat(admin.list())
        .extracting(VolumeAdmin.Summary::name)
        .contains("every-1h-21000101T030000Z", "every-1h-21000101T030000Z-2");
  }

  @Test
  void listOfSnapshotsShowsItsChangesInADirectoryThatAWrongClockHasTimed() {
    setError(Duration.ofDays(400), false);
    root.create("other");
    setError(Duration.ZERO, false);
    admin.create("old");
    Attributes before = fs.lookup(Caller.ROOT, fs.root(), View.SNAPSHOTS_NAME).file();

    admin.create("new");

    Attributes after = fs.attributes(before.id());
    assertThat(after.change()).isGreaterThan(before.change());
    assertThat(after.ctime()).isAfter(before.ctime());
  }

  @Test
  void scheduleKeepsItsOwnSnapshotsForTheirTimeAndNoLonger() {
    admin.create("mine");
    admin.schedule(new VolumeAdmin.Schedule(HOUR, HOUR.multipliedBy(2)));
    pass(Duration.ZERO);
    for (int hour = 0; hour < 4; hour++) {
      pass(HOUR);
    }

    assertThat(admin.list())
        .extracting(VolumeAdmin.Summary::name)
        .containsExactly("mine", "every-1h-21000101T030000Z", "every-1h-21000101T040000Z");
  }

  @Test
  void vacuumWithNoServerBelievesOnlyTheTimeThatItHasSeenPass() {
    write("one");
    write("two");
    long changes = count("change");
    long rows = historyRows();
    storage.active().close();

    clock.reboot();
    clock.advance(Duration.ofDays(400));
    storage.cleanup().reclaim();
    assertThat(List.of(count("change"), historyRows())).containsExactly(changes, rows);

    clock.advance(DAY);
    storage.cleanup().reclaim();
    assertThat(List.of(count("change"), historyRows())).containsOnly(0L);
  }

  private void setError(Duration error, boolean reboots) {
    if (reboots) {
      clock.reboot();
    }
    clock.setError(error);
    pass(Duration.ofMillis(1));
  }

  /** Returns the right time of an instant at which the file has this text. */
  private Instant write(String text) {
    pass(MOMENT);
    root.write(file, 0, Bytes.utf8(text), Stability.STABLE);
    Instant written = clock.tick();
    pass(MOMENT);
    return written;
  }

  /** Lets time pass, and does what the server does each second. */
  private Instant pass(Duration time) {
    Instant now = clock.advance(time);
    Tending.run(passes(), null);
    tables.run("SELECT pgnfs.sync('data')");
    return now;
  }

  private String read(Instant instant) {
    return stored(inSnapshot("@" + instant, "file")).toString();
  }

  private Passes passes() {
    Signs data = new MaintenanceRecords(storage.pool()).signs(null).get(0);
    return new Passes(storage.pool(), data, clock, Duration.ZERO);
  }
}
