package pgnfs.system;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.atomic.AtomicLong;
import pgnfs.testing.Eventually;
import pgnfs.testing.Relay;

/**
 * Two processes on a replicated database, under clients that keep a record, while faults are
 * injected. The seed decides the faults, their timing and the clients' calls, though not how those
 * interleave.
 */
final class FaultRun implements AutoCloseable {
  private static final int WITNESSES = 4;
  private static final int STEP_PAUSE_MILLIS = 15;
  private static final int LOOK_PAUSE_MILLIS = 50;

  /** What a client does again and again. */
  private interface Step {
    void take() throws IOException;
  }

  private final Sandbox sandbox = new Sandbox();
  private final SplittableRandom dice;
  private final List<Witness> witnesses = new ArrayList<>();
  private final List<CompletableFuture<Boolean>> clients = new ArrayList<>();
  private final List<AtomicLong> steps = new ArrayList<>();
  private final List<Relay> links = new ArrayList<>();
  private ReplicatedPostgres postgres;
  private Pair pair;
  private volatile boolean isOver;

  FaultRun(long seed) {
    dice = new SplittableRandom(seed);
  }

  /** Throws at the first sign of a loss, and returns how many steps the clients took. */
  long run(Path jar, List<Fault> faults) throws Exception {
    start(jar);
    awaitProgress();
    for (Fault fault : faults) {
      Thread.sleep(dice.nextInt(300));
      try {
        inject(fault);
        // Otherwise the next fault strikes during the recovery.
        if (dice.nextInt(4) > 0) {
          awaitProgress();
        }
      } catch (AssertionError e) {
        throw new AssertionError("After " + fault + ": " + e.getMessage() + logs(), e);
      }
    }
    awaitProgress();
    isOver = true;
    clients.forEach(CompletableFuture::join);
    checkFromColdCaches(jar);
    return steps.stream().mapToLong(AtomicLong::get).sum();
  }

  @Override
  public void close() throws Exception {
    isOver = true;
    sandbox.close();
  }

  private void start(Path jar) throws Exception {
    postgres = sandbox.add(new ReplicatedPostgres(sandbox));
    List<Pgnfs> commands = new ArrayList<>();
    while (links.size() < 2) {
      Relay link = sandbox.add(new Relay(postgres::port));
      links.add(link);
      commands.add(Pgnfs.on(sandbox, ReplicatedPostgres.url(link.port())).fromJar(jar));
    }
    pair = sandbox.add(new Pair(commands.get(0), commands.get(1)));
    while (witnesses.size() < WITNESSES) {
      var witness = new Witness(pair.address(), "witness" + witnesses.size(), dice.nextLong());
      witnesses.add(witness);
      steps.add(repeat(witness::step, STEP_PAUSE_MILLIS));
    }
    var beacon = new Beacon(pair.address());
    steps.add(repeat(beacon::raise, STEP_PAUSE_MILLIS));
    pair.nodes().forEach(node -> repeat(() -> beacon.look(node.address()), LOOK_PAUSE_MILLIS));
  }

  private void inject(Fault fault) throws Exception {
    Pair.Node active = pair.active();
    Duration time = Duration.ofMillis(dice.nextInt(2500));
    switch (fault) {
      case KILL_ACTIVE, KILL_ACTIVE_AND_DATABASE -> {
        active.process().close();
        if (fault == Fault.KILL_ACTIVE_AND_DATABASE) {
          postgres.crash();
        }
        active.start();
      }
      case STOP_ACTIVE -> {
        active.process().terminate();
        active.start();
      }
      case PAUSE_ACTIVE -> {
        active.process().signal("STOP");
        Thread.sleep(time.toMillis());
        active.process().signal("CONT");
      }
      case PAUSE_ACTIVE_UNTIL_REPLACED, DISCONNECT_ACTIVE, PARTITION_ACTIVE ->
          isolateUntilReplaced(fault);
      case CRASH_DATABASE -> postgres.crash();
      case RESTART_DATABASE -> postgres.restart();
      case PAUSE_DATABASE -> postgres.pause(time);
      case CRASH_REPLICA -> postgres.crashReplica();
      case PROMOTE_REPLICA -> postgres.failOver(time.dividedBy(2));
      case CUT_DATABASE_LINKS -> links.forEach(Relay::cut);
      case CUT_CLIENT_LINKS -> pair.front().cut();
    }
  }

  private void isolateUntilReplaced(Fault fault) throws Exception {
    pair.awaitBoth();
    Pair.Node active = pair.active();
    Relay link = links.get(pair.nodes().indexOf(active));
    switch (fault) {
      case DISCONNECT_ACTIVE -> link.goDown();
      case PARTITION_ACTIVE -> link.partition();
      default -> active.process().signal("STOP");
    }
    pair.other(active).process().awaitUntil(pair.other(active)::isReady);
    awaitProgress();
    Thread.sleep(600); // Every reader has now asked the old process anew.
    active.process().signal("CONT");
    if (fault == Fault.PARTITION_ACTIVE) {
      link.cut();
    }
    link.comeUp();
  }

  /** Waits until every client has had calls answered that it made from now on. */
  private void awaitProgress() throws Exception {
    for (AtomicLong count : steps) {
      long wanted = count.get() + 2;
      while (count.get() < wanted) {
        requireHealth();
        Thread.sleep(10);
      }
    }
    requireHealth();
  }

  private void requireHealth() throws Exception {
    for (CompletableFuture<Boolean> client : clients) {
      try {
        client.getNow(true);
      } catch (CompletionException e) {
        throw new AssertionError(e.getCause().toString(), e.getCause());
      }
    }
    for (Pair.Node node : pair.nodes()) {
      assertThat(node.process().isAlive()).as("a process is still running").isTrue();
    }
  }

  private void checkFromColdCaches(Path jar) throws Exception {
    pair.awaitBoth();
    pair.active().process().close();
    for (Witness witness : witnesses) {
      witness.checkAll();
    }
    assertThat(
            Pgnfs.on(sandbox, ReplicatedPostgres.url(postgres.port()))
                .fromJar(jar)
                .run("check", "--data")
                .succeeded())
        .contains("no damage");
  }

  private AtomicLong repeat(Step step, int pauseMillis) {
    var count = new AtomicLong();
    clients.add(
        Eventually.inThread(
            () -> {
              while (!isOver) {
                step.take();
                count.incrementAndGet();
                Thread.sleep(pauseMillis);
              }
              return true;
            }));
    return count;
  }

  private String logs() throws IOException {
    var text = new StringBuilder();
    for (Pair.Node node : pair.nodes()) {
      String log = node.process().err();
      text.append("\nThe log of a process ends with:\n")
          .append(log.substring(Math.max(0, log.length() - 3000)));
    }
    return text.append("\nPostgreSQL is doing:\n").append(postgres.activity()).toString();
  }
}
