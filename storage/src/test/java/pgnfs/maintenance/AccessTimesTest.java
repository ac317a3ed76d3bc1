package pgnfs.maintenance;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.time.Instant;
import org.junit.jupiter.api.Test;
import pgnfs.base.Bytes;
import pgnfs.base.Nanos;
import pgnfs.fs.AttributeUpdate;
import pgnfs.fs.Attributes;
import pgnfs.fs.Caller;
import pgnfs.fs.InodeId;
import pgnfs.fs.Name;
import pgnfs.fs.NewTime;
import pgnfs.fs.Stability;
import pgnfs.testing.Changes;
import pgnfs.testing.Eventually;
import pgnfs.testing.Tables;

class AccessTimesTest extends SpaceFixture {
  private static final Duration MINUTE = Duration.ofMinutes(1);

  private final InodeId file = put("file", Bytes.utf8("contents"));

  @Test
  void readMovesTheTimeAfterAChangeAndThenOnceADay() {
    Attributes written = fs.attributes(file);
    Instant first = readAfter(MINUTE);
    assertThat(first).isEqualTo(clock.instant());
    assertThat(fs.lookup(Caller.ROOT, fs.root(), Name.of("file")).file())
        .isEqualTo(written.withAtime(first));

    assertThat(readAfter(Duration.ofHours(23))).isEqualTo(first);
    Instant second = readAfter(Duration.ofHours(1));
    assertThat(second).isEqualTo(clock.instant());

    clock.advance(MINUTE);
    root.chmod(file, 0600);
    assertThat(fs.attributes(file).atime()).isEqualTo(second);
    assertThat(readAfter(MINUTE)).isEqualTo(clock.instant());
  }

  @Test
  void listingMovesADirectorysTime() {
    clock.advance(MINUTE);
    fs.list(Caller.ROOT, fs.root(), 0, 9);

    assertThat(fs.attributes(fs.root()).atime()).isEqualTo(clock.instant());
  }

  @Test
  void timeThatIsSetReplacesOneThatIsNotStoredYet() {
    Instant old = fs.attributes(file).atime();
    readAfter(MINUTE);
    fs.setAttributes(Caller.ROOT, file, AttributeUpdate.NONE.withAtime(new NewTime.At(old)));

    assertThat(fs.attributes(file).atime()).isEqualTo(old);
    storage.restart();
    assertThat(storage.data().attributes(file).atime()).isEqualTo(old);
  }

  @Test
  void readOfBufferedWritesIsKeptAtShutdown() {
    root.write(file, 0, Bytes.utf8("new"), Stability.UNSTABLE);
    Instant read = readAfter(MINUTE);
    storage.restart();

    assertThat(storage.data().attributes(file).atime()).isEqualTo(read).isEqualTo(clock.instant());
  }

  @Test
  void manyTimesAreStoredAtOnceWithNoHistoryOrFeedAndPassALockedFile() {
    tables.run(
        "SELECT count(pgnfs.write_file('data', 'd/' || n, 'x')) FROM generate_series(1, 1100) n");
    admin.set(Changes.retention(Duration.ofDays(1), Duration.ofDays(1)));
    admin.create("before");
    tables.run("SELECT pgnfs.sync('data')");
    clock.advance(Duration.ofDays(2));
    InodeId directory = fs.lookup(Caller.ROOT, fs.root(), Name.of("d")).file().id();
    String versions =
        "SELECT md5(string_agg(id || ' ' || since || ' ' || change || author::text, '' ORDER BY id)) FROM inode";
    String before = tables.applied().text(versions);
    try (var writer = new Tables(storage.database())) {
      writer.run("BEGIN; SELECT pgnfs.chmod('data', 'd/1', '0600')");
      for (int n = 1; n <= 1100; n++) {
        root.read(fs.lookup(Caller.ROOT, directory, Name.of("" + n)).file().id(), 0);
      }
      Eventually.await("a batch is stored", () -> storedAsRead() >= 1023);
      writer.run("ROLLBACK");
    }
    storage.restart();

    assertThat(storedAsRead()).isGreaterThanOrEqualTo(1099);
    assertThat(tables.text(versions)).isEqualTo(before);
    assertThat(historyRows() + count("change")).isZero();
    assertThat(storage.problems("data")).isEmpty();
  }

  @Test
  void storingATimeFailsNoTransactionOnAnotherFile() {
    tables
        .applied()
        .run("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT pgnfs.stat('data', 'file')");
    readAfter(MINUTE);
    try (var observer = new Tables(storage.database())) {
      String stored = "SELECT count(*) FROM inode WHERE atime = " + Nanos.of(clock.instant());
      Eventually.await("the time is stored", () -> observer.number(stored) == 1);
    }

    tables.run("SELECT pgnfs.write_text('data', 'other', 'new'); COMMIT");

    assertThat(tables.text("SELECT pgnfs.read_text('data', 'other')")).isEqualTo("new");
  }

  @Test
  void timeStaysWhereThatIsOffOrTheVolumeIsReadOnlyOrTheReadIsOfASnapshot() {
    Instant old = fs.attributes(file).atime();
    admin.create("then");
    admin.set(Changes.relatime(false));
    assertThat(readAfter(MINUTE)).isEqualTo(old);

    admin.set(Changes.readOnly(true));
    admin.set(Changes.relatime(true));
    assertThat(readAfter(MINUTE)).isEqualTo(old);

    admin.set(Changes.readOnly(false));
    root.read(inSnapshot("then", "file"), 0);
    assertThat(fs.attributes(file).atime()).isEqualTo(old);
  }

  private Instant readAfter(Duration time) {
    clock.advance(time);
    return fs.read(Caller.ROOT, file, 0, 1).file().atime();
  }

  private long storedAsRead() {
    return tables.number("SELECT count(*) FROM inode WHERE atime = " + Nanos.of(clock.instant()));
  }
}
