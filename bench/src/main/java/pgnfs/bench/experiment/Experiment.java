package pgnfs.bench.experiment;

import java.util.List;
import java.util.stream.Stream;
import pgnfs.bench.figure.Report;
import pgnfs.bench.rig.Effort;
import pgnfs.bench.rig.Rig;

/**
 * A question about a running pgnfs. An experiment works in volumes of its own, checks that what it
 * timed was done and done right, and throws if not.
 */
public interface Experiment {
  /** The command and the tests know an experiment once it is in one of the lists. */
  static List<Experiment> all() {
    return Stream.concat(inTheLab().stream(), onFeatures().stream()).toList();
  }

  /** Those that need root. */
  static List<Experiment> inTheLab() {
    return Stream.concat(onSpeed().stream(), Stream.of(new Soak())).toList();
  }

  /** They are run with Ganesha at hand, and take their servers from {@link Rig#lab}. */
  static List<Experiment> onSpeed() {
    return List.of(
        BenchRows.strict(),
        BenchRows.lasting(),
        BenchRows.relaxed(),
        new TopOpen(),
        new CacheByCache(),
        new Layouts(),
        new CopyDelete(),
        new BasicCalls(),
        new BlobSize(),
        new MountOptions(),
        new DirectWriters(),
        new SmallFiles(),
        new ColdLogs(),
        new RealWork(),
        new Delegations(),
        new RoundTrips(),
        new Growth(),
        new ManyConnections(),
        new Micro());
  }

  /** The rows that can be chosen for the experiments that run nfs-bench. */
  static List<String> benchRows() {
    return NfsBench.ROWS;
  }

  /** Those on snapshots, SQL and space. */
  static List<Experiment> onFeatures() {
    return List.of(
        new ReadCosts(),
        new Neighbours(),
        // These three share a database. The first needs it without a snapshot, and forks swell it.
        new MillionFiles(),
        new Replicating(),
        new Forking(),
        new Mirroring(),
        new SqlCalls(),
        new SqlVisibility(),
        new Churn(),
        new CompressionRatio(),
        new Tenfold());
  }

  String name();

  /** One sentence. */
  String question();

  /** Its size and rounds, unless flags give others. They are chosen so that all fit in an hour. */
  default Effort effort() {
    return new Effort(1, 3, 1);
  }

  /** Experiments that follow one another share a database, if they name the same one. */
  default String database() {
    return name();
  }

  /**
   * Stores what the experiment starts from, if that takes long. It must go on from where it was.
   */
  default void fill(Rig rig, Effort effort) throws Exception {}

  void measure(Rig rig, Effort effort, Report report) throws Exception;
}
