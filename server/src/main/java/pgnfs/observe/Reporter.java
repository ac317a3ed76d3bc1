package pgnfs.observe;

import com.google.common.base.Ticker;
import com.google.common.util.concurrent.Uninterruptibles;
import java.security.SecureRandom;
import java.time.Duration;
import java.time.InstantSource;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import pgnfs.admin.ProcessReports;
import pgnfs.base.Daemons;
import pgnfs.base.UserError;
import pgnfs.db.Database;

/**
 * Writes this process's report to the database, and reads the status from it. Only its own thread
 * ever waits for the database, so an outage holds up neither a page nor a shutdown.
 */
public final class Reporter implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Reporter.class);
  private static final Duration PATIENCE = Duration.ofSeconds(1);

  private final Database database;
  private final ProcessReports reports;
  private final Supplier<Report> report;
  private final Ticker ticker;
  private final InstantSource clock;
  private final long process = new SecureRandom().nextLong();
  private final ScheduledExecutorService thread =
      Executors.newSingleThreadScheduledExecutor(Daemons.named("status-reporter"));

  // Guarded by this.
  private @Nullable Future<Status> reading;
  private long readAt;

  @SuppressWarnings("FutureReturnValueIgnored") // The tasks report their own failures.
  Reporter(Database database, Supplier<Report> report, Ticker ticker, InstantSource clock) {
    this.database = database;
    this.report = report;
    this.ticker = ticker;
    this.clock = clock;
    reports = new ProcessReports(database);
    // A process that is always killed would otherwise never clear up after its predecessors.
    thread.execute(() -> attempt(() -> reports.remove(process)));
    thread.scheduleWithFixedDelay(
        this::write, 0, Report.INTERVAL.toMillis(), TimeUnit.MILLISECONDS);
  }

  /** Reports a new state without waiting for the next turn. */
  synchronized void writeSoon() {
    if (!thread.isShutdown()) {
      thread.execute(this::write);
    }
  }

  /** Returns nothing if the database does not answer at once. All callers share one query. */
  Optional<Status> status() {
    Future<Status> shared;
    synchronized (this) {
      if (thread.isShutdown()) {
        return Optional.empty();
      }
      if (reading == null || (reading.isDone() && ticker.read() - readAt > PATIENCE.toNanos())) {
        reading = thread.submit(() -> Status.read(database, clock));
        readAt = ticker.read();
      }
      shared = reading;
    }
    try {
      return Optional.ofNullable(Uninterruptibles.getUninterruptibly(shared, PATIENCE));
    } catch (ExecutionException | TimeoutException e) {
      LOG.debug("The status could not be read.", e);
      return Optional.empty();
    }
  }

  @Override
  public void close() {
    synchronized (this) {
      thread.execute(() -> attempt(() -> reports.remove(process)));
      thread.shutdown();
    }
    if (!Uninterruptibles.awaitTerminationUninterruptibly(thread, PATIENCE)) {
      LOG.debug("The report stays until it is too old to count.");
    }
  }

  private void write() {
    attempt(
        () -> {
          Report now = report.get();
          reports.write(process, now.process().server(), Json.write(now));
        });
  }

  private static void attempt(Runnable statement) {
    try {
      statement.run();
    } catch (UserError e) {
      if (e.code() == UserError.Code.READ_ONLY) {
        // Only the report is written all the time, by a standby too, so it is sure to notice.
        LOG.warn("{} Clients wait until it takes changes.", e.getMessage());
      } else {
        LOG.debug("The report was not stored.", e); // Storage tells of a database that is away.
      }
    } catch (RuntimeException e) {
      LOG.error("The report failed.", e);
    }
  }
}
