package pgnfs.bench.experiment;

import static com.google.common.base.Verify.verify;

import com.google.common.collect.ImmutableMap;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import pgnfs.bench.figure.Report;
import pgnfs.bench.figure.Samples;
import pgnfs.bench.rig.Clients;
import pgnfs.bench.rig.Effort;
import pgnfs.bench.rig.Endpoint;
import pgnfs.bench.rig.Handle;
import pgnfs.bench.rig.Mount;
import pgnfs.bench.rig.Rig;
import pgnfs.bench.rig.Server;
import pgnfs.bench.rig.Variant;
import pgnfs.testing.Relay;

/**
 * Counts what passes the relay to the database during single calls. The server's heartbeat and
 * chores pass it too and fall into a few calls, so it is the median that says what a call takes.
 */
final class RoundTrips implements Experiment {
  private static final int CALLS = 201;
  private static final int FEWEST_CALLS = 11;
  private static final int FLUSHES = 1000;
  private static final int ENTRIES = 20_000;

  /** Enough for several pages at any scale. */
  private static final int FEWEST_ENTRIES = 500;

  /** Other traffic only adds to a count, so of these listings the one with the least is taken. */
  private static final int TRIES = 3;

  @Override
  public String name() {
    return "round-trips";
  }

  @Override
  public String question() {
    return "How many round trips to the database does a change take, and a page of a cold listing?";
  }

  @Override
  public void measure(Rig rig, Effort effort, Report report) throws Exception {
    Variant relayed = Variant.STRICT.distant();
    Server server = rig.lab().server(relayed);
    // The shorter a call, the less falls into it.
    server.relay().delay(Duration.ZERO);
    try {
      measure(server, effort, report);
    } finally {
      server.relay().delay(relayed.distance());
    }
    report.add("A flush of the disk, µs", rig.flushMicros(effort.count(FLUSHES)));
  }

  private static void measure(Server server, Effort effort, Report report) throws Exception {
    Endpoint volume = server.volume("trips");
    try (Mount mount = volume.mount()) {
      Handle here = Load.newDirectory(mount);
      Handle there = Load.newDirectory(mount);
      ImmutableMap<String, Load.Step> changes =
          ImmutableMap.of(
              "CREATE", i -> mount.create(here, "f" + i),
              "LINK", i -> mount.link(mount.lookup(here, "f" + i).orElseThrow(), here, "l" + i),
              "RENAME", i -> mount.rename(here, "l" + i, there, "f" + i),
              "REMOVE of one of two names", i -> mount.remove(here, "f" + i),
              "REMOVE of the last name", i -> mount.remove(there, "f" + i),
              "MKDIR", i -> mount.makeDirectory(here, "d" + i),
              "RMDIR", i -> mount.removeDirectory(here, "d" + i));
      for (var change : changes.entrySet()) {
        var next = new AtomicInteger();
        Samples.Trial call =
            () -> count(server.relay(), () -> change.getValue().run(next.getAndIncrement()));
        report.add(
            change.getKey() + " on warm caches",
            Samples.take(Math.max(FEWEST_CALLS, effort.count(CALLS)), call));
      }
      int entries = Math.max(FEWEST_ENTRIES, effort.count(ENTRIES));
      try (Clients clients = volume.clients(Load.MANY_CLIENTS)) {
        clients.share(entries, (client, number) -> client.create(here, "f" + number));
      }
      report.add(
          "Listing on cold caches, for each page of READDIRPLUS",
          Samples.take(
              effort.repeats(),
              () -> Samples.take(TRIES, () -> list(server, mount, here, entries)).min()));
    }
  }

  /** One query can serve several pages, so this is a mean. */
  private static double list(Server server, Mount mount, Handle directory, int entries)
      throws Exception {
    server.dropCaches();
    var pages = new AtomicInteger();
    Samples.Work list =
        () ->
            verify(
                mount.countEntries(directory, pages::incrementAndGet) == entries,
                "entries are missing");
    return count(server.relay(), list) / pages.get();
  }

  private static double count(Relay relay, Samples.Work call) throws Exception {
    long before = relay.roundTrips();
    call.run();
    return relay.roundTrips() - before;
  }
}
