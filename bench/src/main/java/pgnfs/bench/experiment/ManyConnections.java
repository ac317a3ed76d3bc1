package pgnfs.bench.experiment;

import static com.google.common.base.Verify.verify;

import com.google.common.util.concurrent.Uninterruptibles;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import pgnfs.bench.figure.Report;
import pgnfs.bench.figure.Rounds;
import pgnfs.bench.figure.Samples;
import pgnfs.bench.rig.Clients;
import pgnfs.bench.rig.Contents;
import pgnfs.bench.rig.Effort;
import pgnfs.bench.rig.Endpoint;
import pgnfs.bench.rig.Handle;
import pgnfs.bench.rig.Mount;
import pgnfs.bench.rig.Rig;
import pgnfs.bench.rig.Server;

/** Has 1,000 connections write and read at once, at any scale. One error fails the experiment. */
final class ManyConnections implements Experiment {
  private static final int CONNECTIONS = 1000;
  private static final int FILES_EACH = 5;

  /** Only ends a run that hangs. */
  private static final Duration PATIENCE = Duration.ofMinutes(2);

  @Override
  public String name() {
    return "connections";
  }

  @Override
  public String question() {
    return "Are 1,000 connections served without an error, with -Xmx1g?";
  }

  @Override
  public void measure(Rig rig, Effort effort, Report report) throws Exception {
    Server server = rig.lab().server(Growth.SMALL);
    Endpoint volume = server.volume("connections");
    int files = effort.count(FILES_EACH);
    try (Mount mount = volume.mount();
        Clients clients = volume.clients(CONNECTIONS)) {
      Rounds.Side side =
          turn -> {
            Handle directory = Load.newDirectory(mount);
            double seconds = Samples.seconds(() -> work(clients, directory, files));
            verify(mount.countEntries(directory) == CONNECTIONS * files, "files are missing");
            turn.note("rate", CONNECTIONS * files / seconds);
          };
      report.add(
          "Files of 4 KiB written and read back, a second",
          effort.alternate(List.of(side)).get("rate"));
    }
    report.add("Peak resident memory, GiB", (double) server.peakBytes() / Load.GIB);
  }

  private static void work(Clients clients, Handle directory, int files) throws Exception {
    // As each waits for all, no connection can take another's share.
    var ready = new CountDownLatch(CONNECTIONS);
    clients.share(
        CONNECTIONS,
        (mount, number) -> {
          ready.countDown();
          verify(Uninterruptibles.awaitUninterruptibly(ready, PATIENCE), "a client did not start");
          for (int file = 0; file < files; file++) {
            Contents contents = Contents.random(4 * Load.KIB);
            verify(
                mount.read(mount.put(directory, number + "-" + file, contents))
                    == contents.checksum(),
                "a file has wrong contents");
          }
        });
  }
}
