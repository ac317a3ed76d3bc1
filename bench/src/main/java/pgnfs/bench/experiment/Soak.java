package pgnfs.bench.experiment;

import static com.google.common.base.Verify.verify;

import com.google.common.collect.LinkedListMultimap;
import com.google.common.collect.ListMultimap;
import com.google.common.math.Quantiles;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ThreadLocalRandom;
import pgnfs.bench.figure.Report;
import pgnfs.bench.figure.Samples;
import pgnfs.bench.rig.Clients;
import pgnfs.bench.rig.Contents;
import pgnfs.bench.rig.Effort;
import pgnfs.bench.rig.Endpoint;
import pgnfs.bench.rig.Guest;
import pgnfs.bench.rig.Mount;
import pgnfs.bench.rig.Rig;
import pgnfs.bench.rig.Server;
import pgnfs.bench.rig.SqlSession;
import pgnfs.bench.rig.Variant;

/**
 * Half an hour of mixed work on a bounded set of files: NFSv3 clients that come and go, a Linux
 * client on 4.1 with locks, SQL writers and snapshots. What the server holds and how fast it
 * answers are sampled each minute.
 */
final class Soak implements Experiment {
  private static final Variant VARIANT = Variant.of("soak").withHeap("512m");
  private static final int SAMPLES = 30;
  private static final Duration WINDOW = Duration.ofMinutes(1);
  private static final int CLIENTS = 4;
  private static final int NAMES = 400;
  private static final List<Integer> SIZES =
      List.of(100, 4 * Load.KIB, 4 * Load.KIB, 60 * Load.KIB, 300 * Load.KIB, 3 * Load.MIB);
  private static final String SQL_WRITE =
      "SELECT pgnfs.write_file(?, 'sql/' || n, sha256(random()::text::bytea)) FROM generate_series(1, 20) n";
  private static final String SCRIPT =
      "end=$((${EPOCHREALTIME/./} + $0)); mkdir -p linux; cd linux;"
          + " while :; do seq 20000 >new; flock new mv new $((RANDOM % 100)); ls -l >/dev/null;"
          + " ((${EPOCHREALTIME/./} < end)) || break; done";

  @Override
  public String name() {
    return "soak";
  }

  @Override
  public String question() {
    return "Do heap, threads, descriptors and latency stay flat under half an hour of mixed load?";
  }

  @Override
  public void measure(Rig rig, Effort effort, Report report) throws Exception {
    Server server = rig.lab().server(VARIANT);
    Endpoint volume = server.volume("soak");
    ListMultimap<String, Double> series = LinkedListMultimap.create();
    try (Guest.Mounted linux = rig.lab().guestOf(volume).mount(volume, "4.1");
        SqlSession sql = server.sql()) {
      for (int sample = 0; sample < Math.max(3, effort.count(SAMPLES)); sample++) {
        Duration window = effort.time(WINDOW);
        Queue<Double> millis = new ConcurrentLinkedQueue<>();
        server.admin(volume).create("snapshot" + sample);
        sql.run(SQL_WRITE, volume.volume());
        try (Clients clients = volume.clients(CLIENTS)) {
          clients.during(
              (mount, number) -> work(mount, number, millis),
              () -> linux.run("bash", "-ec", SCRIPT, window.toNanos() / 1000));
        }
        server.admin(volume).delete("snapshot" + sample);
        series.put("Median latency, ms", Quantiles.median().compute(millis));
        series.put(
            "99th percentile of latency, ms", Quantiles.percentiles().index(99).compute(millis));
        server.resources().forEach(series::put);
      }
    }
    for (String figure : series.keySet()) {
      var samples = new Samples(series.get(figure));
      // The first third is left for the caches to fill.
      int third = samples.values().size() / 3;
      report.add(
          figure + ": last third ÷ middle third",
          samples.slice(2 * third, 3 * third).median() / samples.slice(third, 2 * third).median());
      report.series(figure, samples);
    }
  }

  /**
   * Writes a file, checks it, and puts it in the place of an earlier one. Only the small call is
   * timed.
   */
  private static void work(Mount mount, int number, Queue<Double> millis) throws IOException {
    Contents contents = Contents.random(SIZES.get(number % SIZES.size()));
    String name = Load.newName();
    verify(
        mount.read(mount.put(mount.root(), name, contents)) == contents.checksum(),
        "a file has wrong contents");
    long start = System.nanoTime();
    mount.rename(
        mount.root(),
        name,
        mount.root(),
        Integer.toString(ThreadLocalRandom.current().nextInt(NAMES)));
    millis.add((System.nanoTime() - start) / 1e6);
    if (number % NAMES == 0) {
      verify(mount.countEntries(mount.root()) > 0, "the listing is empty");
    }
  }
}
