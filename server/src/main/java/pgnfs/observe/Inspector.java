package pgnfs.observe;

import com.google.common.base.Ticker;
import java.net.InetAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import pgnfs.admin.FilePaths;
import pgnfs.admin.Inbox;
import pgnfs.base.Daemons;
import pgnfs.base.UserError;
import pgnfs.db.Database;
import pgnfs.db.DatabaseException;
import pgnfs.db.SideConnection;
import pgnfs.fs.FsException;
import pgnfs.fs.Unavailable;
import pgnfs.observe.inspect.ActivityMeter;
import pgnfs.observe.inspect.ClientChoice;
import pgnfs.observe.inspect.Eviction;
import pgnfs.observe.inspect.Evictor;
import pgnfs.observe.inspect.HeldState;
import pgnfs.observe.inspect.Holdings;
import pgnfs.observe.inspect.Locator;
import pgnfs.observe.inspect.PageView;
import pgnfs.observe.inspect.TopView;
import pgnfs.observe.inspect.WaitingCalls;
import pgnfs.observe.metrics.PendingCall;
import pgnfs.volume.ActiveStorage;

/**
 * Answers {@code top}, {@code locks}, {@code opens}, {@code evict} and the status page, and logs
 * long waits, for as long as this process serves.
 *
 * <p>It has one thread, and a connection beside the pool, since it is needed most when the workers
 * and the pool are all taken. While nobody looks and no call waits long, it has no connection and
 * counts nothing. All who look share the same intervals, so a second viewer adds nothing to a call.
 */
final class Inspector implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Inspector.class);
  private static final Duration INTERVAL = Duration.ofSeconds(2);
  private static final Duration CHORE_PAUSE = Duration.ofSeconds(1);

  /** Counting goes on for this long after a look, as the next one is likely. */
  private static final Duration LINGER = Duration.ofSeconds(5);

  private record Viewer(long inquiry, int rows) {}

  private final String server;
  private final ObservedService service;
  private final ActivityMeter meter;
  private final boolean logsWaits;
  private final Ticker ticker;
  private final SideConnection connection;
  private final Inbox inbox;
  private final Locator locator;
  private final WaitingCalls waits;
  private final ScheduledThreadPoolExecutor thread =
      new ScheduledThreadPoolExecutor(
          1, Daemons.named("inspector"), new ThreadPoolExecutor.DiscardPolicy());

  // Anybody can ring or load the page, so each has at most one task in the queue.
  private final AtomicBoolean hasRung = new AtomicBoolean();
  private final AtomicBoolean hasPageAsked = new AtomicBoolean();

  private volatile @Nullable PageView page;

  // Only the thread uses these.
  private final List<Viewer> viewers = new ArrayList<>();
  private long topUntil;
  private long pageUntil;

  @SuppressWarnings("FutureReturnValueIgnored") // The task reports its own failures.
  Inspector(
      String server,
      Database database,
      Lifecycle.Serving serving,
      ActivityMeter meter,
      boolean logsWaits,
      Ticker ticker) {
    this.server = server;
    this.meter = meter;
    this.logsWaits = logsWaits;
    this.ticker = ticker;
    service = serving.service();
    ActiveStorage storage = serving.storage();
    connection = new SideConnection(database);
    inbox = new Inbox(connection, server);
    locator = new Locator(storage.volumes(), new FilePaths(connection));
    waits =
        new WaitingCalls(service::pendingCalls, storage::isServing, connection, locator, ticker);
    topUntil = ticker.read();
    pageUntil = topUntil;
    thread.setExecuteExistingDelayedTasksAfterShutdownPolicy(false);
    long pause = CHORE_PAUSE.toMillis();
    thread.scheduleWithFixedDelay(
        () -> attempt(this::doChores), pause, pause, TimeUnit.MILLISECONDS);
    storage.onInquiry(() -> runSoon(hasRung, this::readInbox));
  }

  /** Returns the last interval at once, or null until one has ended since the page was opened. */
  @Nullable PageView page() {
    runSoon(
        hasPageAsked,
        () -> {
          pageUntil = ticker.read() + LINGER.toNanos();
          startMeasuring();
        });
    return page;
  }

  @Override
  public void close() {
    thread.execute(
        () -> {
          thread.shutdown();
          meter.stop();
          dismissViewers("The server '" + server + "' has stopped serving.");
          connection.close();
        });
  }

  private void runSoon(AtomicBoolean isQueued, Runnable task) {
    if (!isQueued.getAndSet(true)) {
      thread.execute(
          () -> {
            isQueued.set(false);
            attempt(task);
          });
    }
  }

  private void doChores() {
    connection.closeIfIdle();
    List<PendingCall> stuck = waits.stuck();
    if (logsWaits) {
      waits.log(stuck);
    }
    if (!stuck.isEmpty()) {
      readInbox(); // What holds up commits can hold up a command's NOTIFY too.
    }
  }

  private void readInbox() {
    for (Inbox.Inquiry inquiry : inbox.take()) {
      Question question = Json.read(inquiry.question(), Question.class);
      if (question.verb() == Question.Verb.TOP) {
        viewers.add(new Viewer(inquiry.id(), question.rows()));
        topUntil = ticker.read() + LINGER.toNanos();
        startMeasuring();
      } else if (question.verb() == Question.Verb.EVICT) {
        answerLater(inquiry.id(), () -> aboutHoldings(question));
      } else {
        answer(inquiry.id(), () -> aboutHoldings(question));
      }
    }
  }

  /** An eviction waits for the pool and for commits, so it must not hold up this thread. */
  private void answerLater(long inquiry, Supplier<Answer> work) {
    Runnable task =
        () -> {
          Answer outcome = outcomeOf(work);
          thread.execute(() -> answer(inquiry, () -> outcome));
        };
    Daemons.start("evictor", () -> attempt(task));
  }

  private Answer aboutHoldings(Question question) {
    HeldState held = service.held().orElse(null);
    if (held == null) {
      return Answer.refusing(
          "The server '" + server + "' runs the nfs4j engine, which cannot list or evict clients.");
    }
    ClientChoice choice = ClientChoice.of(question.client());
    return switch (question.verb()) {
      case LOCKS -> Answer.ofLocks(holdings(held, choice).locks());
      case OPENS -> Answer.ofOpens(holdings(held, choice).opens());
      case MACHINES -> Answer.ofMachines(new Evictor(server, held, choice).machines());
      case EVICT -> evict(new Evictor(server, held, choice), question.machine());
      case TOP -> throw new IllegalArgumentException("top is answered at the end of an interval");
    };
  }

  private Holdings holdings(HeldState held, ClientChoice choice) {
    long now = ticker.read();
    Map<InetAddress, Long> connected =
        service.peers().stream()
            .collect(
                Collectors.toMap(
                    peer -> peer.address().getAddress(),
                    peer -> Math.max(0, now - peer.lastArrival()),
                    Math::min));
    return new Holdings(server, held, locator, connected, choice);
  }

  private static Answer evict(Evictor evictor, @Nullable String machine) {
    List<Eviction> evicted = (machine == null ? evictor : evictor.only(machine)).evict();
    evicted.forEach(eviction -> LOG.warn("{}", eviction.sentence()));
    return Answer.ofEvicted(evicted);
  }

  private void startMeasuring() {
    if (!meter.isRunning()) {
      meter.start();
      scheduleLap();
    }
  }

  @SuppressWarnings("FutureReturnValueIgnored") // The task reports its own failures.
  private void scheduleLap() {
    thread.schedule(() -> attempt(this::lap), INTERVAL.toMillis(), TimeUnit.MILLISECONDS);
  }

  private void lap() {
    ActivityMeter.Interval interval = meter.lap();
    boolean isPageOpen = pageUntil - ticker.read() > 0;
    if (isPageOpen || topUntil - ticker.read() > 0) {
      scheduleLap();
    } else {
      meter.stop();
    }
    var sources =
        new TopView.Sources(
            server,
            locator,
            waits,
            service.peers(),
            service.counts().lockWaiters(),
            service.awaitedClients());
    for (Viewer viewer : viewers) {
      answer(viewer.inquiry(), () -> Answer.ofTop(sources.view(interval, viewer.rows())));
    }
    viewers.clear();
    PageView next = null;
    try {
      next = isPageOpen ? PageView.of(interval, locator, waits) : null;
    } finally {
      page = next;
    }
  }

  private void dismissViewers(String sentence) {
    viewers.forEach(viewer -> answer(viewer.inquiry(), () -> Answer.refusing(sentence)));
    viewers.clear();
  }

  private void answer(long inquiry, Supplier<Answer> work) {
    attempt(() -> inbox.answer(inquiry, Json.write(outcomeOf(work))));
  }

  private Answer outcomeOf(Supplier<Answer> work) {
    try {
      return work.get();
    } catch (UserError e) {
      return Answer.refusing(String.valueOf(e.getMessage()));
    } catch (DatabaseException | FsException | Unavailable e) {
      return Answer.refusing(
          "The server '%s' could not finish: %s".formatted(server, e.getMessage()));
    }
  }

  private static void attempt(Runnable task) {
    try {
      task.run();
    } catch (DatabaseException e) {
      // At the limit of connections, nothing else would say why a command gets no answer.
      LOG.warn("The server could not look into the database: {}", e.getMessage());
    } catch (RuntimeException e) {
      LOG.error("An inspection failed.", e);
    }
  }
}
