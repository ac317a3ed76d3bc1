package pgnfs.observe.inspect;

import com.google.common.base.Ascii;
import com.google.common.base.Ticker;
import com.google.common.net.InetAddresses;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.slf4j.LoggerFactory;
import pgnfs.admin.Cause;
import pgnfs.admin.WaitCauses;
import pgnfs.base.Throttle;
import pgnfs.base.Wait;
import pgnfs.db.SideConnection;
import pgnfs.handle.FileHandle;
import pgnfs.observe.metrics.Protocol;
import pgnfs.rpc.RpcCall;
import pgnfs.rpc.RunningCall;

/** Finds the calls that wait and their causes, and logs those that wait long. For one thread. */
public final class WaitingCalls {
  /** A call that is younger is just being served. */
  private static final Duration NOTABLE = Duration.ofMillis(500);

  private static final Duration LONG = Duration.ofSeconds(5);

  /** The oldest of {@code count} calls. */
  public record Found(int count, List<WaitingCall> oldest) {}

  private final Supplier<List<RunningCall>> running;
  private final BooleanSupplier hasDatabase;
  private final SideConnection connection;
  private final Locator locator;
  private final Ticker ticker;
  private final long logNanos;
  private final Throttle log;

  /** When each call that is still waiting was last logged. */
  private final Map<RpcCall, Long> logged = new HashMap<>();

  /**
   * Prepares to look.
   *
   * @param slow no call is logged sooner, and with zero none at all
   * @param ticker the one that calls' arrivals are by
   */
  public WaitingCalls(
      Supplier<List<RunningCall>> running,
      BooleanSupplier hasDatabase,
      SideConnection connection,
      Locator locator,
      Duration slow,
      Ticker ticker) {
    this.running = running;
    this.hasDatabase = hasDatabase;
    this.connection = connection;
    this.locator = locator;
    this.ticker = ticker;
    logNanos = slow.isZero() ? Long.MAX_VALUE : Math.max(slow.toNanos(), LONG.toNanos());
    log = new Throttle(LoggerFactory.getLogger(WaitingCalls.class), ticker);
  }

  /** Makes no query unless a call waits. */
  public Found find(int limit) {
    List<RunningCall> calls = olderThan(NOTABLE.toNanos());
    return new Found(calls.size(), explain(calls.subList(0, Math.min(limit, calls.size()))));
  }

  /** Logs each call that has waited long, once a minute. An outage has a warning of its own. */
  public void logLongWaits() {
    List<RunningCall> calls = olderThan(logNanos);
    logged.keySet().retainAll(calls.stream().map(RunningCall::call).collect(Collectors.toSet()));
    if (!hasDatabase.getAsBoolean()) {
      return;
    }
    long now = ticker.read();
    for (RunningCall waiting : calls) {
      RpcCall call = waiting.call();
      Long last = logged.get(call);
      if (last == null || now - last >= Throttle.WINDOW.toNanos()) {
        logged.put(call, now);
        log.warn(
            Arrays.asList(call.client(), call.operation(), call.file()),
            () -> warning(explain(List.of(waiting)).get(0)));
      }
    }
  }

  private List<RunningCall> olderThan(long nanos) {
    long now = ticker.read();
    return running.get().stream()
        .filter(call -> now - call.arrival() >= nanos)
        .sorted(Comparator.comparingLong(call -> call.arrival() - now))
        .toList();
  }

  private List<WaitingCall> explain(List<RunningCall> calls) {
    boolean mayAsk = hasDatabase.getAsBoolean();
    var causes = new WaitCauses(connection);
    // A call may move on meanwhile, so its file is read once.
    List<Optional<FileHandle>> files =
        calls.stream().map(call -> Optional.ofNullable(call.call().file())).toList();
    Function<FileHandle, Location> locations =
        mayAsk ? locator.locate(files.stream().flatMap(Optional::stream)) : locator::withoutPath;
    List<WaitingCall> explained = new ArrayList<>();
    for (int i = 0; i < calls.size(); i++) {
      RunningCall waiting = calls.get(i);
      RpcCall call = waiting.call();
      Protocol protocol = Protocol.of(call.program(), call.version());
      explained.add(
          new WaitingCall(
              InetAddresses.toAddrString(call.client()),
              protocol.label(),
              protocol.operationName(call.operation()),
              files.get(i).map(locations).orElse(null),
              (ticker.read() - waiting.arrival()) / 1e9,
              mayAsk ? causes.of(waiting.thread()) : Cause.of(Wait.Kind.DATABASE)));
    }
    return explained;
  }

  private static Throttle.Warning warning(WaitingCall call) {
    Location file = call.file();
    Cause cause = call.waitsFor();
    Map<String, Object> fields = new LinkedHashMap<>();
    fields.put("client", call.client());
    fields.put("protocol", call.protocol());
    fields.put("operation", call.operation());
    fields.put("milliseconds", Math.round(call.seconds() * 1e3));
    if (file != null) {
      fields.put("volume", file.volume());
      Optional.ofNullable(file.path()).ifPresent(path -> fields.put("path", path));
    }
    fields.put("waits_for", Ascii.toLowerCase(cause.kind().name()));
    Stream.concat(cause.blockers().stream(), Stream.ofNullable(cause.backend()))
        .findFirst()
        .ifPresent(backend -> fields.put("pid", backend.pid()));
    return new Throttle.Warning(
        "Waiting call: %s %s from %s%s has waited %d s for %s."
            .formatted(
                call.protocol(),
                call.operation(),
                call.client(),
                file == null ? "" : " on " + file.words(),
                (long) call.seconds(),
                call.reason()),
        fields);
  }
}
