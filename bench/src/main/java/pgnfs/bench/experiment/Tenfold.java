package pgnfs.bench.experiment;

import static com.google.common.base.Verify.verify;
import static java.util.Objects.requireNonNull;

import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import pgnfs.bench.experiment.TenfoldCases.Case;
import pgnfs.bench.experiment.TenfoldCases.Dimension;
import pgnfs.bench.figure.Grid;
import pgnfs.bench.figure.Report;
import pgnfs.bench.figure.Samples;
import pgnfs.bench.figure.Table;
import pgnfs.bench.rig.Effort;
import pgnfs.bench.rig.Meter;
import pgnfs.bench.rig.Meter.Cost;
import pgnfs.bench.rig.Rig;
import pgnfs.bench.rig.SqlSession;

/**
 * Runs the cases of {@code tenfold.txt} at a usual size and at ten times that.
 *
 * <p>Each case has a new session or process, for the sake of its peak memory. That first makes the
 * same call on a tiny volume, since compiling functions and loading classes would flatter a ratio.
 */
final class Tenfold implements Experiment {
  private static final int WORST = 5;
  private static final int LARGE_VALUE = 500_000_000;
  private static final int TINY = 2;
  private static final int READS = 3;
  private static final double MIB = 1 << 20;

  /** Below this scale only the checks matter: nothing warms up, and commands start no process. */
  private static final double LEAST_MEASURED = 0.01;

  private static final Pattern WORD = Pattern.compile("\"[^\"]*\"|\\S+");

  /** The volume that a dimension's cases work on, at one size. */
  private record Subject(String volume, int size, Path scratch) {
    String fill(String template) {
      return template
          .replace("{v}", volume)
          .replace("{n}", String.valueOf(size))
          .replace("{each}", "FROM generate_series(1, " + size + ") i")
          .replace("{deep}", "/d".repeat(size));
    }

    List<String> words(Case command) {
      return WORD.matcher(fill(command.call()))
          .results()
          .skip(1)
          .map(word -> word.group().replace("\"", ""))
          .map(word -> word.replace("{tmp}", scratch.resolve(volume).toString()))
          .toList();
    }

    Object[] parameters(String statement) {
      return statement.contains("?") ? new Object[] {lines(size * 1024)} : new Object[0];
    }
  }

  @Override
  public String name() {
    return "tenfold";
  }

  @Override
  public String question() {
    return "How do the time and memory of each SQL function and command grow at ten times the size?";
  }

  @Override
  public void measure(Rig rig, Effort effort, Report report) throws Exception {
    List<Dimension> dimensions = TenfoldCases.read();
    verifyCoverage(rig, dimensions);
    Path scratch = Files.createTempDirectory("pgnfs-bench-tenfold");
    var times = new HashMap<String, Double>();
    var memory = new HashMap<String, Double>();
    try {
      var runner = new Runner(rig, scratch, effort.scale() >= LEAST_MEASURED);
      for (Dimension dimension : dimensions) {
        int usual = Math.max(TINY, effort.count(dimension.usual()));
        Map<String, Cost> small = runner.run(dimension, usual);
        report.add(table(dimension, small, runner.run(dimension, 10 * usual), times, memory));
      }
    } finally {
      MoreFiles.deleteRecursively(scratch, RecursiveDeleteOption.ALLOW_INSECURE);
    }
    summarize("Time", times, report);
    summarize("Memory", memory, report);
    measureLargeValue(rig, effort.count(LARGE_VALUE), report);
  }

  private static void verifyCoverage(Rig rig, List<Dimension> dimensions) throws SQLException {
    String[] timed =
        dimensions.stream()
            .flatMap(dimension -> dimension.cases().stream())
            .map(each -> each.name().replaceFirst("[ ,].*", ""))
            .toArray(String[]::new);
    try (SqlSession sql = rig.sql()) {
      String untimed =
          """
          SELECT count(*)
            FROM (SELECT proname FROM pg_proc WHERE pronamespace = 'pgnfs'::regnamespace
                  UNION ALL
                  SELECT viewname FROM pg_views WHERE schemaname = 'pgnfs') api (name)
           WHERE name::text <> ALL (?::text[])""";
      verify(
          sql.number(untimed, (Object) timed) == 0,
          "a function or view of the schema pgnfs has no case in tenfold.txt");
    }
  }

  /** Also notes the ratios of each case, by its dimension and name. */
  private static Table table(
      Dimension dimension,
      Map<String, Cost> usual,
      Map<String, Cost> tenfold,
      Map<String, Double> times,
      Map<String, Double> memory) {
    var grid = new Grid();
    usual.forEach(
        (name, small) -> {
          Cost large = requireNonNull(tenfold.get(name));
          String label = dimension.name() + ": " + name;
          grid.put(name, "ms", Samples.of(small.millis()));
          grid.put(name, "ms at ×10", Samples.of(large.millis()));
          times.put(label, large.millis() / small.millis());
          if (small.peakBytes() > 0) {
            grid.put(name, "MiB", Samples.of(small.peakBytes() / MIB));
            grid.put(name, "MiB at ×10", Samples.of(large.peakBytes() / MIB));
            memory.put(label, (double) large.peakBytes() / small.peakBytes());
          }
          if (small.cpuMillis() > 0) {
            grid.put(
                name, "Backend's CPU ratio", Samples.of(large.cpuMillis() / small.cpuMillis()));
          }
        });
    String title =
        "%s: %,d and %,d".formatted(dimension.name(), dimension.usual(), 10 * dimension.usual());
    return grid.table(title, "Call", null);
  }

  private static void summarize(String cost, Map<String, Double> ratios, Report report) {
    if (ratios.isEmpty()) {
      return; // Only Linux tells of memory.
    }
    var all = new Samples(List.copyOf(ratios.values()));
    report.add(cost + " at ×10 ÷ at the usual size, all cases", all);
    report.add(cost + " at ×10 ÷ at the usual size, the worst case", all.max());
    report.note(
        ratios.entrySet().stream()
            .sorted(Map.Entry.<String, Double>comparingByValue().reversed())
            .limit(WORST)
            .map(each -> "- %s, %s times".formatted(each.getKey(), Report.format(each.getValue())))
            .collect(Collectors.joining("\n", cost + " grows most in these cases:\n\n", "")));
  }

  /** PostgreSQL copies a parameter twice to receive it, and twice more into a custom plan. */
  private static void measureLargeValue(Rig rig, int bytes, Report report) throws Exception {
    byte[] value = lines(bytes);
    int last = Math.max(0, bytes - 1000);
    byte[] end = Arrays.copyOfRange(value, last, bytes);
    for (String mode : List.of("auto", "force_generic_plan")) {
      String volume = "t" + Load.newName();
      String figure = " of 500 MB, plan_cache_mode " + mode + ": peak memory ÷ the value";
      try (SqlSession idle = rig.sql();
          SqlSession sql = rig.sql()) {
        idle.run("SET plan_cache_mode = " + mode);
        sql.run("SET plan_cache_mode = " + mode);
        sql.run("SELECT pgnfs.create_volume(?)", volume);
        Cost least = Meter.backend(idle, 1, () -> idle.run("SELECT pg_column_size(?)", value));
        String write = "SELECT pgnfs.write_file(?, '/f', ?)";
        Cost cost = Meter.backend(sql, 1, () -> sql.run(write, volume, value));
        verify(
            sql.number("SELECT (pgnfs.read_file(?, '/f', ?) = ?)::integer", volume, last, end) == 1,
            "the large file is wrong");
        sql.run("SELECT pgnfs.drop_volume(?)", volume);
        if (cost.peakBytes() > 0) {
          double copies = (double) cost.peakBytes() / bytes;
          report.add("write_file" + figure, copies);
          report.add("Any parameter" + figure, (double) least.peakBytes() / bytes);
        }
      }
    }
  }

  /** Random text in lines of 64 bytes, the same for the same length. */
  private static byte[] lines(int length) {
    byte[] text = new byte[length];
    new SplittableRandom(length).nextBytes(text);
    for (int i = 0; i < length; i++) {
      text[i] = (byte) (i % 64 == 63 ? '\n' : '0' + (text[i] & 63));
    }
    return text;
  }

  private record Runner(Rig rig, Path scratch, boolean isMeasured) {
    /** Runs a dimension at one size, and leaves no volumes behind. Returns the costs by case. */
    Map<String, Cost> run(Dimension dimension, int size) throws Exception {
      String prefix = "t" + Load.newName();
      var subject = new Subject(prefix + "-a", size, scratch);
      Subject tiny = isMeasured ? new Subject(prefix + "-b", TINY, scratch) : null;
      Map<String, Cost> costs = new LinkedHashMap<>();
      try (SqlSession shared = open()) {
        for (Case each : dimension.cases()) {
          try {
            Cost cost = run(each, tiny, subject, shared);
            verify(!each.isTimed() || costs.put(each.name(), cost) == null, "its name is taken");
          } catch (SQLException | RuntimeException | AssertionError e) {
            throw new IllegalStateException(dimension.name() + " at " + size + ": " + each, e);
          }
        }
        shared.run(
            "SELECT drop_volume(volume) FROM volumes() WHERE starts_with(volume, ?)", prefix);
      }
      if (isMeasured) {
        rig.meter().here(List.of("vacuum")); // Or the server would purge beside the next cases.
      }
      return costs;
    }

    private Cost run(Case each, @Nullable Subject tiny, Subject subject, SqlSession shared)
        throws Exception {
      if (each.isCommand()) {
        Meter.Run run = command(each, tiny, subject);
        if (each.isTimed()) {
          String check = subject.fill(each.check());
          String query = "SELECT (%s)::integer FROM (SELECT ?::text) command (output)";
          verify(shared.number(query.formatted(check), run.output()) == 1, "%s", run.output());
        }
        return run.cost();
      }
      if (!isMeasured || !each.isTimed()) {
        return call(each, tiny, subject, shared);
      }
      try (SqlSession fresh = open()) {
        return call(each, tiny, subject, fresh);
      }
    }

    private Meter.Run command(Case each, @Nullable Subject tiny, Subject subject) throws Exception {
      List<String> words = subject.words(each);
      // A command on the whole database would leave no work for its second run.
      List<String> warmUp =
          tiny != null && each.call().contains("{v}")
              ? tiny.words(each)
              : List.of("volume", "list");
      if ((isMeasured && each.isTimed()) || Meter.needsDirectory(words)) {
        return rig.meter().inChild(warmUp, words, scratch);
      }
      if (tiny != null) {
        rig.meter().here(warmUp);
      }
      return rig.meter().here(words);
    }

    private Cost call(Case each, @Nullable Subject tiny, Subject subject, SqlSession sql)
        throws Exception {
      if (tiny != null) {
        work(each, tiny, sql).run();
      }
      Cost cost =
          Meter.backend(sql, each.isReader() && isMeasured ? READS : 1, work(each, subject, sql));
      if (!each.check().isEmpty()) {
        condition(each.check(), subject, sql).run();
      }
      return cost;
    }

    private static Samples.Work work(Case each, Subject subject, SqlSession sql) {
      if (each.isReader()) {
        return condition(each.call(), subject, sql);
      }
      String statements = subject.fill(each.call());
      Object[] parameters = subject.parameters(statements);
      return () -> sql.run(statements, parameters);
    }

    private static Samples.Work condition(String template, Subject subject, SqlSession sql) {
      String query = "SELECT (SELECT " + subject.fill(template) + ")::integer";
      Object[] parameters = subject.parameters(query);
      return () -> verify(sql.number(query, parameters) == 1, "the result is wrong");
    }

    private SqlSession open() throws SQLException {
      SqlSession sql = rig.sql();
      sql.run("SET search_path = pgnfs");
      return sql;
    }
  }
}
