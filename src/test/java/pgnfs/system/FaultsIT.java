package pgnfs.system;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import pgnfs.testing.Eventually;

/** Nothing that was acknowledged is lost, whatever is killed, paused or cut. */
class FaultsIT {
  private static final long SEED = Long.getLong("pgnfs.faults.seed", 1);
  private static final int COUNT = Integer.getInteger("pgnfs.faults.count", Fault.values().length);

  /** A run mostly waits, so a long one is divided among several systems. */
  private static final int SYSTEMS = Integer.getInteger("pgnfs.faults.systems", 1);

  @AutoClose private final Sandbox sandbox = new Sandbox();

  @Test
  void nothingIsLostOrHalfDone() {
    List<CompletableFuture<Long>> runs =
        LongStream.range(SEED, SEED + SYSTEMS)
            .mapToObj(
                seed ->
                    Eventually.inThread(
                        () ->
                            run(
                                seed,
                                Pgnfs.JAR,
                                Fault.deal(seed, (COUNT + SYSTEMS - 1) / SYSTEMS))))
            .toList();
    // Every run removes its processes before a failure is reported.
    CompletableFuture.allOf(runs.toArray(CompletableFuture[]::new)).join();
    long steps = runs.stream().mapToLong(CompletableFuture::join).sum();
    assertThat(steps).isGreaterThan(COUNT);
    System.out.printf("%d faults, from seed %d, lost none of %d steps.%n", COUNT, SEED, steps);
  }

  @Test
  void serverWithoutTheFenceIsCaught() throws IOException {
    Path jar =
        Mutant.of(
            sandbox,
            "storage/src/main/java/pgnfs/leader/Lease.java",
            Map.of(
                "term.expiry() - ticker.read() > 0 && !isEnded()",
                "departures != null && !isEnded()",
                "if (count.isEmpty()) {",
                "if (count.isEmpty()) { return true; } if (count.isEmpty()) {"));
    assertThatThrownBy(() -> run(SEED, jar, List.of(Fault.PARTITION_ACTIVE)))
        .hasMessageContaining("older than what was acknowledged");
  }

  @Test
  void serverThatAnswersBeforeItCommitsIsCaught() throws IOException {
    Path jar =
        Mutant.of(
            sandbox,
            "server/src/main/java/pgnfs/nfs3/ContentProcedures.java",
            Map.of(
                "? Stability.UNSTABLE : Stability.STABLE",
                "? Stability.UNSTABLE : Stability.UNSTABLE",
                "? FILE_SYNC : UNSTABLE",
                "? FILE_SYNC : FILE_SYNC"));
    assertThatThrownBy(() -> run(SEED, jar, List.of(Fault.KILL_ACTIVE, Fault.KILL_ACTIVE)))
        .hasMessageContaining("acknowledged");
  }

  private static long run(long seed, Path jar, List<Fault> faults) throws Exception {
    try (var run = new FaultRun(seed)) {
      return run.run(jar, faults);
    } catch (AssertionError | CompletionException e) {
      var failure =
          new AssertionError("With -Dpgnfs.faults.seed=" + seed + ". " + e.getMessage(), e);
      // Only one system's failure is thrown, and not before all have ended.
      System.out.println(failure.getMessage());
      throw failure;
    }
  }
}
