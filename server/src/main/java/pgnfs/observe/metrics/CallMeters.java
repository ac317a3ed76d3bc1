package pgnfs.observe.metrics;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Ticker;
import com.google.common.net.InetAddresses;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import java.net.InetAddress;
import java.time.Duration;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;
import pgnfs.base.Throttle;
import pgnfs.base.Wait;
import pgnfs.export.DenialReason;
import pgnfs.export.ExportPath;
import pgnfs.export.RefusalLog;
import pgnfs.handle.FileHandle;
import pgnfs.rpc.CallObserver;
import pgnfs.rpc.RpcCall;
import pgnfs.rpc.RpcError;
import pgnfs.rpc.RunningCall;
import pgnfs.xdr.XdrWriter;

/** Measures the calls of either engine, and logs those that are slow or refused. */
public final class CallMeters implements CallObserver {
  /** What has happened since the process started. */
  public record Totals(long calls, double seconds, long receivedBytes, long sentBytes) {}

  private final Ticker ticker;
  private final long slowNanos;
  private final Map<Protocol, ProtocolMeters> protocols = new EnumMap<>(Protocol.class);
  private final Counter received;
  private final Counter sent;
  private final Counter refusals;
  private final Counter slowOperations;
  private final Throttle slowLog;
  private final RefusalLog refusalLog;
  private final RetriedCalls retried;
  private volatile @Nullable CallTally tally;

  /** Operations that take at least {@code slow} are logged, unless it is zero. */
  public CallMeters(MeterRegistry registry, Duration slow, Ticker ticker) {
    this.ticker = ticker;
    slowNanos = slow.isZero() ? Long.MAX_VALUE : slow.toNanos();
    for (Protocol protocol : Protocol.values()) {
      protocols.put(protocol, new ProtocolMeters(registry, protocol));
    }
    received = network(registry, "received");
    sent = network(registry, "sent");
    refusals =
        Counter.builder("pgnfs.refusals")
            .description("Times that the export rules refused a client")
            .register(registry);
    slowOperations =
        Counter.builder("pgnfs.slow.operations")
            .description("Operations that took at least the time of --slow-operation")
            .register(registry);
    slowLog = new Throttle(LoggerFactory.getLogger(CallMeters.class), ticker);
    refusalLog = new RefusalLog(ticker);
    retried = new RetriedCalls(ticker);
  }

  @Override
  public long now() {
    return ticker.read();
  }

  @Override
  public void answered(RpcCall call, XdrWriter reply, int results, long start) {
    long nanos = now() - start;
    ProtocolMeters meters = of(Protocol.of(call.program(), call.version()));
    meters.calls.record(nanos, TimeUnit.NANOSECONDS);
    CallTally current = tally;
    if (current != null) {
      current.add(call, nanos, reply.position());
    }
    if (meters.protocol != Protocol.NFS4 || call.procedure() != Protocol.COMPOUND) {
      int status = meters.protocol.status(call.procedure(), reply, results);
      record(meters, call.client(), call.procedure(), status, nanos);
      noteRetry(meters.protocol, call, call.file(), status, start);
    }
  }

  @Override
  public void rejected(@Nullable RpcCall call, RpcError error) {
    of(call == null ? Protocol.OTHER : Protocol.of(call.program(), call.version())).reject(error);
  }

  @Override
  public long performed(InetAddress client, int operation, int status, long start) {
    long end = now();
    record(of(Protocol.NFS4), client, operation, status, end - start);
    return end;
  }

  @Override
  public void attempted(RpcCall call, @Nullable FileHandle file, int status, long start) {
    noteRetry(Protocol.NFS4, call, file, status, start);
  }

  @Override
  public void received(long bytes) {
    received.increment((double) bytes);
  }

  @Override
  public void sent(long bytes) {
    sent.increment((double) bytes);
  }

  /** The export rules have refused a client a volume, or with null all of them. */
  public void refused(
      InetAddress client, ExportPath path, DenialReason denial, boolean mayBeClaim) {
    refusals.increment();
    refusalLog.refused(client, path, denial, mayBeClaim);
  }

  /** Adds each call to this tally from now on, or with null to none. */
  public void tallyIn(@Nullable CallTally next) {
    tally = next;
  }

  /** Returns the running calls, and those that clients were told to send again. */
  public List<PendingCall> pending(List<RunningCall> running) {
    return retried.with(running);
  }

  public Totals totals() {
    long calls = 0;
    double seconds = 0;
    for (ProtocolMeters meters : protocols.values()) {
      calls += meters.calls.count();
      seconds += meters.calls.totalTime(TimeUnit.SECONDS);
    }
    return new Totals(calls, seconds, (long) received.count(), (long) sent.count());
  }

  private ProtocolMeters of(Protocol protocol) {
    return requireNonNull(protocols.get(protocol));
  }

  private void noteRetry(
      Protocol protocol, RpcCall call, @Nullable FileHandle file, int status, long start) {
    Wait obstacle = protocol.obstacle(status);
    if (obstacle == null) {
      retried.ended(call, file);
    } else {
      retried.refused(call, file, Objects.requireNonNullElse(call.obstacle(), obstacle), start);
    }
  }

  private void record(
      ProtocolMeters meters, InetAddress client, int number, int status, long nanos) {
    ProtocolMeters.Operation operation = meters.operation(number);
    operation.record(status, nanos);
    if (nanos >= slowNanos) {
      slowOperations.increment();
      logSlow(meters.protocol, operation.name, client, status, Duration.ofNanos(nanos));
    }
  }

  private void logSlow(
      Protocol protocol, String operation, InetAddress client, int status, Duration took) {
    slowLog.warn(
        List.of(client, protocol, operation),
        () -> {
          String address = InetAddresses.toAddrString(client);
          String outcome = protocol.statusName(status);
          Map<String, Object> fields = new LinkedHashMap<>();
          fields.put("client", address);
          fields.put("protocol", protocol.label());
          fields.put("operation", operation);
          fields.put("status", outcome);
          fields.put("milliseconds", took.toMillis());
          return new Throttle.Warning(
              "Slow operation: %s %s from %s took %d ms, and ended in %s."
                  .formatted(protocol.label(), operation, address, took.toMillis(), outcome),
              fields);
        });
  }

  private static Counter network(MeterRegistry registry, String direction) {
    return Counter.builder("pgnfs.network")
        .description("Bytes on the connections of clients, RPC headers included")
        .baseUnit("bytes")
        .tag("direction", direction)
        .register(registry);
  }
}
