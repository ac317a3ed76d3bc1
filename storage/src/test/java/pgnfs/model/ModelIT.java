package pgnfs.model;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import pgnfs.testing.StorageVariant;
import pgnfs.testing.Tables;
import pgnfs.testing.TestCluster;
import pgnfs.write.Journal;

/**
 * Storage answers random steps as the model does, however it is tuned.
 *
 * <p>A failure names the properties that replay it. For a long run, set {@code pgnfs.model.steps}
 * to more steps for each variant, and {@code pgnfs.model.seed} to another number.
 */
class ModelIT {
  private static final int DEFAULT_STEPS = 3000;
  private static final long SEED = Long.getLong("pgnfs.model.seed", 1);
  private static final int STEPS = Integer.getInteger("pgnfs.model.steps", DEFAULT_STEPS);
  private static final String ONLY = System.getProperty("pgnfs.model.variant", "");

  /** Steps between restarts, which is enough to fill the caches and to let them go wrong. */
  private static final int RESTART_EVERY = 700;

  private static final int INTERLUDE_EVERY = 50;
  private static final int LONG_STRETCH = 2100;

  /** One restart in so many is a crash. They are few, because each waits out a lease. */
  private static final int CRASH_EVERY = 8;

  private final Tally tally = new Tally();

  /** A variant waits for its database half of the time, so several run at once. */
  @AutoClose("shutdownNow")
  private final ExecutorService threads = Executors.newFixedThreadPool(3);

  @TestFactory
  List<DynamicTest> storageAnswersAsTheModelDoes() {
    List<StorageVariant> variants =
        ONLY.isEmpty() ? slowestFirst() : List.of(StorageVariant.valueOf(ONLY));
    var tests = new ArrayList<DynamicTest>();
    for (StorageVariant variant : variants) {
      Future<?> done = threads.submit(() -> run(variant));
      tests.add(DynamicTest.dynamicTest(variant.name(), () -> await(done)));
    }
    if (ONLY.isEmpty() && STEPS >= DEFAULT_STEPS) {
      tests.add(
          DynamicTest.dynamicTest(
              "the steps reach every outcome", () -> assertThat(tally.gaps()).isEmpty()));
    }
    return tests;
  }

  @Test
  void sqlReaderThatIgnoresTheTailIsCaught() {
    TestCluster.skipOnCitus("there is no tail");
    String noOverlay =
        """
        CREATE OR REPLACE FUNCTION journaled_inodes(v bigint, p bigint) RETURNS jsonb
        LANGUAGE sql STABLE RETURN '{}'::jsonb""";
    try (var judge = new Judge(StorageVariant.LONG_TAIL);
        var tables = new Tables(judge.storage().database())) {
      tables.run(noOverlay);

      assertThatThrownBy(() -> run(judge, StorageVariant.LONG_TAIL))
          .hasMessageContaining("SQL's tree");
    }
  }

  private static List<StorageVariant> slowestFirst() {
    return Stream.of(StorageVariant.values())
        .sorted(Comparator.comparing(variant -> !readsSql(variant)))
        .toList();
  }

  private static boolean readsSql(StorageVariant variant) {
    return variant == StorageVariant.LONG_TAIL || variant == StorageVariant.SHORT_TAIL;
  }

  private static void await(Future<?> done) throws Throwable {
    try {
      done.get();
    } catch (ExecutionException e) {
      throw e.getCause();
    }
  }

  private void run(StorageVariant variant) {
    if (variant == StorageVariant.RELAXED) {
      TestCluster.skipOnCitus("relaxed durability is not offered there");
    }
    try (var judge = new Judge(variant)) {
      run(judge, variant);
    }
  }

  private void run(Judge judge, StorageVariant variant) {
    var random = new Random(SEED * StorageVariant.values().length + variant.ordinal());
    var steps = new Steps(random, judge.tree(), judge.holds());
    boolean isLong = variant == StorageVariant.LONG_TAIL;
    try (var interludes = new Interludes(judge, steps, random, tally, variant.ordinal() % 2 == 1);
        var reads = new SqlReads(judge)) {
      for (int i = 1; i <= STEPS; i++) {
        String where = replay(variant, i);
        Step step = steps.next();
        Object result = check(judge, step, random.nextBoolean(), where);
        steps.saw(result);
        tally.count(step.kind(), result);
        if (readsSql(variant)) {
          attempt(where, reads::verify);
        }
        if (isLong && i % DEFAULT_STEPS < LONG_STRETCH) {
          continue; // Interludes and restarts apply the tail.
        }
        if (i % INTERLUDE_EVERY == 0) {
          attempt(where, interludes::runOne);
        }
        if (i % RESTART_EVERY != 0) {
          continue;
        }
        if (isLong || (i / RESTART_EVERY + variant.ordinal()) % CRASH_EVERY == 0) {
          steps.commitAll().forEach(commit -> check(judge, commit, false, where));
          judge.crashAndRestart(() -> attempt(where, reads::verify));
        } else {
          judge.restart();
        }
      }
      if (isLong && STEPS >= DEFAULT_STEPS && !TestCluster.isUsed()) {
        assertThat(reads.longestTail()).isGreaterThanOrEqualTo(Journal.Limits.DEFAULT.records());
      }
      judge.restart();
      steps.survey().forEach(step -> check(judge, step, false, replay(variant, STEPS)));
      attempt(replay(variant, STEPS), interludes::finish);
    }
  }

  private static void attempt(String where, Runnable interlude) {
    try {
      interlude.run();
    } catch (AssertionError | RuntimeException e) {
      throw new AssertionError("%s%n%s".formatted(where, e.getMessage()), e);
    }
  }

  private static Object check(Judge judge, Step step, boolean fromMemory, String where) {
    try {
      return judge.check(step, fromMemory);
    } catch (AssertionError | RuntimeException e) {
      throw new AssertionError("%s%n%s%n%s".formatted(where, step, e.getMessage()), e);
    }
  }

  private static String replay(StorageVariant variant, int steps) {
    return "Replay with -Dpgnfs.model.seed=%d -Dpgnfs.model.variant=%s -Dpgnfs.model.steps=%d"
        .formatted(SEED, variant, steps);
  }
}
