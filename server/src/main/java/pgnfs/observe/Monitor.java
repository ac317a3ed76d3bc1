package pgnfs.observe;

import com.google.common.base.Ticker;
import io.micrometer.core.instrument.MeterRegistry;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ExecutorService;
import java.util.function.Supplier;
import javax.management.MBeanServer;
import org.jspecify.annotations.Nullable;
import pgnfs.base.Daemons;
import pgnfs.db.Database;
import pgnfs.export.ExportsInForce;
import pgnfs.observe.Lifecycle.Serving;
import pgnfs.observe.http.Response;
import pgnfs.observe.inspect.ActivityMeter;
import pgnfs.observe.inspect.PageView;
import pgnfs.observe.log.Addresses;
import pgnfs.observe.metrics.CallMeters;
import pgnfs.observe.metrics.Metrics;
import pgnfs.volume.ActiveStorage;

/**
 * All that can be seen of a {@code serve} process. It starts before the database is reached and
 * lasts as long as the process, so counters go on when the server name is lost and regained.
 */
public final class Monitor implements AutoCloseable {
  /**
   * What the status page shows.
   *
   * @param database null while it does not answer
   * @param activity null unless this process serves, and has measured since the page was opened
   */
  record Overview(
      Report report,
      List<Report.Sample> history,
      @Nullable Status database,
      @Nullable PageView activity) {}

  private final Identity identity;
  private final Ticker ticker = Ticker.systemTicker();
  private final InstantSource clock = InstantSource.system();
  private final Lifecycle lifecycle = new Lifecycle();
  private final Sampler sampler = new Sampler(ticker, clock);
  private final Metrics metrics;
  private final CallMeters calls;
  private final ExecutorService sampling;
  private final boolean logsWaits;
  private volatile @Nullable Reporter reporter;
  private volatile @Nullable Inspector inspector;

  /** There can be one in a JVM, as its MBeans have fixed names. */
  public Monitor(Identity identity, ExportsInForce exports, Duration slowOperation) {
    this.identity = identity;
    logsWaits = !slowOperation.isZero();
    MBeanServer beans = ManagementFactory.getPlatformMBeanServer();
    metrics = new Metrics(beans);
    calls = new CallMeters(metrics.registry(), slowOperation, ticker);
    new ServerGauges(metrics.registry()).register(identity, lifecycle, exports);
    new ServerBean(identity, lifecycle, exports).register(beans);
    Runnable sample = () -> sampler.sample(calls.totals(), lifecycle.peers());
    sampling = Daemons.repeat("status-sampler", Sampler.INTERVAL, sample);
  }

  public MeterRegistry registry() {
    return metrics.registry();
  }

  public CallMeters calls() {
    return calls;
  }

  public Map<String, Supplier<Response>> routes() {
    return Routes.of(lifecycle, metrics::scrape, () -> Json.write(overview()));
  }

  /** Reports to the database until the result is closed. */
  public Reporter reportTo(Database database) {
    var started = new Reporter(database, this::report, ticker, clock);
    reporter = started;
    return started;
  }

  /** Notes a state in which the process does not serve. */
  public void enter(State state) {
    if (lifecycle.state() != state || lifecycle.serving().isPresent()) {
      lifecycle.enter(state);
      stopInspecting();
      reportSoon();
    }
  }

  public void serve(Database database, ActiveStorage storage, ObservedService service) {
    var serving = new Serving(storage, service, storage.clients().incarnation());
    var meter = new ActivityMeter(calls, metrics.registry());
    inspector = new Inspector(identity.server(), database, serving, meter, logsWaits, ticker);
    lifecycle.serve(serving);
    reportSoon();
  }

  @Override
  public void close() {
    stopInspecting();
    sampling.shutdown();
    metrics.close();
  }

  private void stopInspecting() {
    Optional.ofNullable(inspector).ifPresent(Inspector::close);
    inspector = null;
  }

  private void reportSoon() {
    Optional.ofNullable(reporter).ifPresent(Reporter::writeSoon);
  }

  private Overview overview() {
    Optional<Status> status = Optional.ofNullable(reporter).flatMap(Reporter::status);
    Inspector current = inspector;
    PageView activity = current == null ? null : current.page();
    return new Overview(report(), sampler.history(), status.orElse(null), activity);
  }

  private Report report() {
    Optional<Serving> serving = lifecycle.serving();
    Sampler.Latest latest = sampler.latest();
    StateCounts counts = lifecycle.counts();
    return new Report(
        identity,
        lifecycle.state(),
        serving.map(Serving::incarnation).orElse(null),
        serving.map(now -> Addresses.format(now.service().address())).orElse(null),
        latest.load(),
        lifecycle.isInGrace(),
        counts.opens(),
        counts.locks(),
        counts.delegations().read() + counts.delegations().write(),
        latest.clientCount(),
        latest.clients());
  }
}
