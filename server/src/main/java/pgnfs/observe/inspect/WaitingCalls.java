package pgnfs.observe.inspect;

import com.google.common.base.Ascii;
import com.google.common.base.Ticker;
import com.google.common.net.InetAddresses;
import java.time.Duration;
import java.util.ArrayList;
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
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import pgnfs.admin.Cause;
import pgnfs.admin.WaitCauses;
import pgnfs.base.Throttle;
import pgnfs.base.Wait;
import pgnfs.db.DatabaseException;
import pgnfs.db.SideConnection;
import pgnfs.handle.FileHandle;
import pgnfs.observe.metrics.PendingCall;
import pgnfs.observe.metrics.Protocol;

/** Finds the calls that wait and their causes, and logs those that wait long. For one thread. */
public final class WaitingCalls {
  private static final Logger LOG = LoggerFactory.getLogger(WaitingCalls.class);

  /** A call that is younger is just being served. */
  private static final Duration NOTABLE = Duration.ofMillis(500);

  private static final Duration LONG = Duration.ofSeconds(5);

  /** The oldest of {@code count} calls. */
  public record Found(int count, List<WaitingCall> oldest) {}

  /** Where a call was at one moment. */
  private record Seen(PendingCall.Subject at, long since, boolean isRetrying, Wait cause) {
    static Seen of(PendingCall call) {
      Thread thread = call.thread();
      Wait own = thread == null ? Wait.Kind.WORKER : WaitCauses.follow(thread);
      Wait obstacle = call.obstacle();
      return new Seen(
          call.subject(), call.since(), obstacle != null, obstacle == null ? own : obstacle);
    }
  }

  private final Supplier<List<PendingCall>> pending;
  private final BooleanSupplier hasDatabase;
  private final SideConnection connection;
  private final Locator locator;
  private final Ticker ticker;
  private final Throttle log;

  /** When each call that is still waiting was last logged. */
  private final Map<PendingCall.Subject, Long> logged = new HashMap<>();

  /** The ticker must be the one that calls' arrivals are by. */
  public WaitingCalls(
      Supplier<List<PendingCall>> pending,
      BooleanSupplier hasDatabase,
      SideConnection connection,
      Locator locator,
      Ticker ticker) {
    this.pending = pending;
    this.hasDatabase = hasDatabase;
    this.connection = connection;
    this.locator = locator;
    this.ticker = ticker;
    log = new Throttle(LOG, ticker);
  }

  /** Makes no query unless a call waits. */
  public Found find(int limit) {
    List<PendingCall> calls = olderThan(NOTABLE.toNanos());
    return new Found(calls.size(), explain(calls.subList(0, Math.min(limit, calls.size()))));
  }

  /** Returns the calls that have waited long, but none in an outage, which has its own warning. */
  public List<PendingCall> stuck() {
    return hasDatabase.getAsBoolean() ? olderThan(LONG.toNanos()) : List.of();
  }

  /** Logs each of the {@link #stuck} calls once a minute. */
  public void log(List<PendingCall> calls) {
    logged.keySet().retainAll(calls.stream().map(PendingCall::subject).collect(Collectors.toSet()));
    long now = ticker.read();
    for (PendingCall waiting : calls) {
      Long last = logged.get(waiting.subject());
      if (last == null || now - last >= Throttle.WINDOW.toNanos()) {
        logged.put(waiting.subject(), now);
        log.warn(waiting.subject(), () -> warning(explain(List.of(waiting)).get(0)));
      }
    }
  }

  private List<PendingCall> olderThan(long nanos) {
    long now = ticker.read();
    return pending.get().stream()
        .filter(call -> call.nanos() >= nanos)
        .sorted(Comparator.comparingLong(call -> call.since() - now))
        .toList();
  }

  private List<WaitingCall> explain(List<PendingCall> calls) {
    // A call may move on meanwhile, so each is read once.
    List<Seen> seen = calls.stream().map(Seen::of).toList();
    if (!hasDatabase.getAsBoolean()) {
      return describe(seen, locator::withoutPath, wait -> Cause.of(Wait.Kind.DATABASE));
    }
    try {
      Stream<FileHandle> files = seen.stream().flatMap(call -> Stream.ofNullable(call.at().file()));
      return describe(seen, locator.locate(files), new WaitCauses(connection)::of);
    } catch (DatabaseException e) {
      // As at the database's limit of connections, which is when calls are likely to wait.
      LOG.warn("The paths and processes of waiting calls are not known: {}", e.getMessage());
      return describe(seen, locator::withoutPath, WaitCauses::unexplained);
    }
  }

  private List<WaitingCall> describe(
      List<Seen> calls, Function<FileHandle, Location> locations, Function<Wait, Cause> causes) {
    List<WaitingCall> described = new ArrayList<>();
    for (Seen call : calls) {
      PendingCall.Subject at = call.at();
      Protocol protocol = Protocol.of(at.program(), at.version());
      described.add(
          new WaitingCall(
              InetAddresses.toAddrString(at.client()),
              protocol.label(),
              protocol.operationName(at.operation()),
              Optional.ofNullable(at.file()).map(locations).orElse(null),
              (ticker.read() - call.since()) / 1e9,
              call.isRetrying(),
              causes.apply(call.cause())));
    }
    return described;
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
