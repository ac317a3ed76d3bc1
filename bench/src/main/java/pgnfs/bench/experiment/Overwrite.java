package pgnfs.bench.experiment;

import static com.google.common.base.Verify.verify;

import com.google.common.util.concurrent.Striped;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.Lock;
import pgnfs.base.Bytes;
import pgnfs.bench.figure.Bound;
import pgnfs.bench.figure.Report;
import pgnfs.bench.figure.Rounds;
import pgnfs.bench.figure.Samples;
import pgnfs.bench.rig.Clients;
import pgnfs.bench.rig.Contents;
import pgnfs.bench.rig.Effort;
import pgnfs.bench.rig.Handle;
import pgnfs.bench.rig.Mount;
import pgnfs.bench.rig.Rig;

/**
 * Scatters small stable writes over a file, and reads it before and after maintenance. The server
 * has no data cache, so every read reaches the database. A twin that is never overwritten is read
 * in turn with the file, which shows how much of a change is the machine's.
 */
final class Overwrite implements Experiment {
  private static final String VOLUME = "overwritten";
  private static final String TWIN = "untouched";
  private static final int BLOCK = 4 * Load.KIB;
  private static final int BLOCKS = 65_536;
  private static final int WRITES = 100_000;

  @Override
  public String name() {
    return "overwrite";
  }

  @Override
  public String question() {
    return "Does a file of 256 MiB recover from 100,000 random writes of 4 KiB?";
  }

  @Override
  public void measure(Rig rig, Effort effort, Report report) throws Exception {
    rig.serveWith("--data-cache-size=off");
    rig.createVolume(VOLUME);
    rig.createVolume(TWIN);
    byte[] expected = new byte[effort.count(BLOCKS) * BLOCK];
    new SplittableRandom().nextBytes(expected);
    try (Mount mount = rig.mount(VOLUME);
        Mount other = rig.mount(TWIN)) {
      Contents original = Contents.of(Bytes.wrap(expected.clone()));
      Handle file = mount.put(mount.root(), "file", original);
      Rounds.Side twin = reader("twin", other, other.put(other.root(), "file", original), original);
      Rounds first = effort.alternate(List.of(reader("file", mount, file, original), twin));

      scatter(rig, file, expected, effort.count(WRITES));
      double maintenance = Samples.seconds(() -> rig.command("vacuum"));
      Rounds.Side changed = reader("file", mount, file, Contents.of(Bytes.wrap(expected)));
      Rounds last = effort.alternate(List.of(changed, twin));

      report.add("Reading it at first, MiB/s", first.get("file"));
      report.add("`pgnfs vacuum`, s", maintenance);
      report.add(
          "Reading it afterwards ÷ at first",
          last.get("file").over(first.get("file").median()),
          Bound.atLeast(0.8));
      report.add(
          "Reading it afterwards ÷ its twin",
          last.get("file").over(last.get("twin")),
          Bound.atLeast(0.8));
      report.add(
          "Stored size ÷ its size",
          (double) rig.storedBytes(VOLUME) / expected.length,
          Bound.under(1.2));
    }
  }

  private static Rounds.Side reader(String figure, Mount mount, Handle file, Contents contents) {
    long checksum = contents.checksum();
    Samples.Work read =
        () -> verify(mount.read(file) == checksum, "the %s has wrong contents", figure);
    return turn -> turn.note(figure, Load.mebibytes(contents.size()) / Samples.seconds(read));
  }

  /** Writes to the file and to its copy in memory. No two clients write one block at once. */
  private static void scatter(Rig rig, Handle file, byte[] copy, int writes) throws Exception {
    Striped<Lock> blocks = Striped.lock(1024);
    try (Clients clients = rig.clients(VOLUME, Load.MANY_CLIENTS)) {
      clients.share(
          writes,
          (mount, number) -> {
            int block = ThreadLocalRandom.current().nextInt(copy.length / BLOCK);
            Bytes data = Contents.random(BLOCK).piece(0);
            Lock lock = blocks.get(block);
            lock.lock();
            try {
              mount.writeStable(file, (long) block * BLOCK, data);
              data.copyTo(copy, block * BLOCK);
            } finally {
              lock.unlock();
            }
          });
    }
  }
}
