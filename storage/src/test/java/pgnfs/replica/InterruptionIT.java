package pgnfs.replica;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.util.concurrent.Uninterruptibles;
import java.io.BufferedReader;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.HashSet;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.slf4j.LoggerFactory;
import pgnfs.base.UserError;
import pgnfs.db.Database;
import pgnfs.db.url.DatabaseAddress;
import pgnfs.fs.InodeId;
import pgnfs.fs.Stability;
import pgnfs.fs.VolumeName;
import pgnfs.testing.AsRoot;
import pgnfs.testing.Changes;
import pgnfs.testing.Relay;
import pgnfs.testing.TestDatabase;

/** Rounds that end early. A long run takes {@code -Dpgnfs.replica.kills=N}. */
class InterruptionIT extends ReplicaFixture {
  private static final int MIB = 1 << 20;

  /** Replicates until it is killed, and prints a line when it is about to begin. */
  static final class Replicator {
    private Replicator() {}

    public static void main(String[] urls) {
      Database from = Database.open(DatabaseAddress.parse(urls[0]), 1);
      Database to = Database.open(DatabaseAddress.parse(urls[1]), 1);
      var replication =
          new Replication(
              from,
              new VolumeName("data"),
              to,
              new VolumeName("copy"),
              "default",
              System.err::println);
      System.out.println("ready");
      while (true) {
        replication.round(false, new Tally());
      }
    }
  }

  @Test
  @Timeout(value = 2, unit = TimeUnit.HOURS)
  void copyEqualsASnapshotOfTheSourceWheneverReplicationIsKilled() throws Exception {
    long seed = Long.getLong("pgnfs.seed", System.nanoTime());
    var random = new Random(seed);
    var writer = new RandomWriter(here.data(), seed);
    replicate();
    var isDone = new AtomicBoolean();
    var writing = CompletableFuture.runAsync(() -> write(writer, isDone));
    Set<String> marks = new HashSet<>();
    int kills = Integer.getInteger("pgnfs.replica.kills", 20);
    int withinStep = 0;
    try {
      for (int i = 0; i < kills; i++) {
        // To a database, a cut connection is as a killed process, and it spares a start of Java.
        if (i % 10 == 0) {
          killProcess(random.nextInt(600));
        } else {
          cutConnection(random);
        }
        target.run("SELECT pg_advisory_lock(copy_lock(volume_for('copy', false)))");
        String mark = target.text("SELECT name FROM snapshot WHERE name ~ '^replica-'");
        assertThat(digest(target, "copy", null))
            .as("seed %d, kill %d", seed, i)
            .isEqualTo(digest(source, "data", mark));
        marks.add(mark);
        withinStep += target.number("SELECT count(*) FROM incoming") > 0 ? 1 : 0;
        target.run("SELECT pg_advisory_unlock_all()");
        if (i % 10 == 5) {
          there.active().vacuum();
        }
      }
    } finally {
      isDone.set(true);
      writing.get();
    }
    replicate();

    LoggerFactory.getLogger(InterruptionIT.class)
        .warn("{} kills, {} within a step, {} states of the copy", kills, withinStep, marks.size());
    assertThat(marks).hasSizeGreaterThan(1);
    assertThat(withinStep).isPositive();
    assertThat(snapshots(target, "copy"))
        .isEqualTo(snapshots(source, "data"))
        .containsOnlyOnce("mark");
  }

  @Test
  void roundGoesOnWhereItEndedEvenAfterASweep() throws IOException {
    var root = new AsRoot(here.data());
    InodeId file = root.create("file");
    IntStream.range(0, 20)
        .forEach(i -> root.write(file, (long) i * MIB, AsRoot.noise(i, MIB), Stability.STABLE));
    interruptLastStep();
    assertThat(new AsRoot(there.volume("copy")).names()).isEmpty();
    there.restart();
    there.active().vacuum();

    assertThat(replicate()).returns(0L, Tally::bytes).returns(0L, Tally::files);
  }

  @Test
  void copyThatIsMadeWritableWithinAStepFreesWhatHadArrived() throws IOException {
    source.run("SELECT pgnfs.write_file('data', 'file', 'contents')");
    interruptLastStep();
    assertThat(target.number("SELECT count(*) FROM blob")).isOne();
    there.admin("copy").set(Changes.readOnly(false));
    target.run("SELECT pg_advisory_xact_lock(copy_lock(volume_for('copy', false)))");

    there.active().vacuum();

    assertThat(
            target.number("SELECT (SELECT count(*) FROM blob) + (SELECT count(*) FROM incoming)"))
        .isZero();
    there.admin("copy").set(Changes.readOnly(true));
    replicate();
  }

  private void interruptLastStep() throws IOException {
    try (var relay = new Relay(there.database()::port);
        Database to = Database.open(there.database().addressThrough(relay), 1)) {
      relay.loseRequest("finish_step");
      assertThatThrownBy(() -> replication(here.pool(), to).round(false, new Tally()))
          .isInstanceOf(UserError.class);
    }
  }

  private void write(RandomWriter writer, AtomicBoolean isDone) {
    for (int i = 1; !isDone.get(); i++) {
      writer.change();
      Uninterruptibles.sleepUninterruptibly(Duration.ofMillis(3));
      if (i % 100 == 0) {
        here.admin("data").create("s" + i);
        if (i > 300) {
          here.admin("data").delete("s" + (i - 300));
        }
      }
    }
  }

  private void killProcess(int millis) throws Exception {
    String java = ProcessHandle.current().info().command().orElseThrow();
    Process process =
        new ProcessBuilder(
                java,
                "-XX:TieredStopAtLevel=1",
                "-cp",
                System.getProperty("java.class.path"),
                Replicator.class.getName(),
                here.database().url(),
                there.database().url())
            .redirectErrorStream(true)
            .start();
    try (BufferedReader out = process.inputReader(StandardCharsets.UTF_8)) {
      assertThat(out.lines().anyMatch("ready"::equals)).isTrue();
      assertThat(process.waitFor(millis, TimeUnit.MILLISECONDS)).as("it ended by itself").isFalse();
    } finally {
      process.destroyForcibly().waitFor();
    }
  }

  /** Cuts off either database after some round trips, of which a round has about 40 with each. */
  private void cutConnection(Random random) throws Exception {
    boolean isSource = random.nextBoolean();
    TestDatabase victim = (isSource ? here : there).database();
    try (var relay = new Relay(victim::port);
        Database cut = Database.open(victim.addressThrough(relay), 1)) {
      Replication replication =
          isSource ? replication(cut, there.pool()) : replication(here.pool(), cut);
      long last = relay.roundTrips() + random.nextInt(70);
      var rounds =
          CompletableFuture.runAsync(
              () -> {
                while (true) {
                  replication.round(false, new Tally());
                }
              });
      while (relay.roundTrips() < last && !rounds.isDone()) {
        LockSupport.parkNanos(100_000);
      }
      relay.goDown();
      assertThatThrownBy(rounds::get)
          .cause()
          .isInstanceOfSatisfying(
              UserError.class, e -> assertThat(e.isOutage()).as(e.getMessage()).isTrue());
    }
  }
}
