package pgnfs.cli;

import com.google.common.base.Stopwatch;
import com.google.common.util.concurrent.Uninterruptibles;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Function;
import pgnfs.admin.Catalog;
import pgnfs.admin.VolumeSummary;
import pgnfs.base.Console;
import pgnfs.base.UserError;
import pgnfs.cli.service.NfsService;
import pgnfs.db.Database;
import pgnfs.engine.StorageSettings;
import pgnfs.observe.Monitor;
import pgnfs.observe.Reporter;
import pgnfs.observe.State;
import pgnfs.volume.ActiveStorage;

/**
 * Takes the server name, serves until it is lost, and stands by again, until told to stop.
 *
 * @param listener opens the NFS port
 * @param banner words what is said once clients can connect
 */
record ServeLoop(
    Shutdown shutdown,
    Monitor monitor,
    HttpPort http,
    Function<ActiveStorage, NfsService> listener,
    BiFunction<NfsService, List<VolumeSummary>, String> banner) {
  private static final Duration RETRY_PAUSE = Duration.ofMillis(500);

  /** By then a standby that can reach the database has taken over. */
  private static final Duration LONG_OUTAGE = Duration.ofSeconds(15);

  void run(Database database, StorageSettings settings) throws InterruptedException {
    monitor.enter(State.STARTING);
    try (Reporter reporter = monitor.reportTo(database)) {
      while (!shutdown.requested().isDone()) {
        serveUntilReplaced(database, settings);
      }
    }
  }

  /** Runs a step that a request to stop may interrupt; if patient, until the database answers. */
  <T> T await(boolean patient, Shutdown.Wait<T> step) throws InterruptedException {
    return shutdown.interruptibly(
        () -> {
          for (boolean told = false; ; told = true) {
            try {
              return step.get();
            } catch (UserError e) {
              if (!patient || !e.isOutage()) {
                throw e;
              }
              // A process that waits for an older one to stop is ready to take its place.
              boolean isNext = e.code() == UserError.Code.IN_USE;
              monitor.enter(isNext ? State.STANDING_BY : State.WAITING_FOR_DATABASE);
              if (!told) {
                say(e.getMessage() + " Waiting for it.");
              }
            }
            Thread.sleep(RETRY_PAUSE.toMillis());
          }
        });
  }

  private void serveUntilReplaced(Database database, StorageSettings settings)
      throws InterruptedException {
    String name = settings.serverName();
    Consumer<String> onWaiting =
        holder -> {
          monitor.enter(State.STANDING_BY);
          say("Waiting to take over the server '" + name + "' from " + holder + ".");
        };
    var catalog = new Catalog(database, settings.clock());
    try (ActiveStorage storage =
            await(true, () -> ActiveStorage.await(database, settings, onWaiting));
        NfsService service = listener.apply(storage)) {
      String description = banner.apply(service, await(true, catalog::list));
      monitor.serve(database, storage, service);
      say(description);
      awaitEnd(storage, service);
      monitor.enter(shutdown.requested().isDone() ? State.STOPPING : State.STANDING_BY);
      if (storage.replaced().isDone()) {
        say("Another process has taken over the server '" + name + "'.");
      }
    }
  }

  /**
   * Waits until this process is replaced or told to stop. One that is cut off from the database
   * cannot learn the first, so it closes its connections now and then: a new one goes to whichever
   * process is ready.
   */
  @SuppressWarnings("FutureReturnValueIgnored") // Counting down cannot fail.
  private void awaitEnd(ActiveStorage storage, NfsService service) {
    var ended = new CountDownLatch(1);
    CompletableFuture.anyOf(storage.replaced(), shutdown.requested()).thenRun(ended::countDown);
    Stopwatch outage = Stopwatch.createStarted();
    Duration patience = LONG_OUTAGE;
    while (!Uninterruptibles.awaitUninterruptibly(ended, RETRY_PAUSE)) {
      if (storage.isServing()) {
        outage.reset().start();
        patience = LONG_OUTAGE;
      } else if (outage.elapsed().compareTo(patience) > 0) {
        service.disconnectAll();
        patience = patience.multipliedBy(2);
      }
    }
  }

  /**
   * The HTTP port is told of only now, so that a start which fails prints just its one sentence.
   */
  private void say(String lines) {
    http.announce();
    Console.say(lines);
  }
}
