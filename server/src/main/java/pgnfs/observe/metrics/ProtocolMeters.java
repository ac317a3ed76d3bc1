package pgnfs.observe.metrics;

import com.google.common.primitives.UnsignedInts;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.Timer;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.stream.DoubleStream;
import org.jspecify.annotations.Nullable;
import pgnfs.rpc.RpcError;

/**
 * The meters of one protocol. That of an operation is registered at its first use, as most are
 * never used, and is found by its number from then on.
 */
final class ProtocolMeters {
  /** From a cache hit to a wait for a database that is away. */
  private static final Duration[] BUCKETS =
      DoubleStream.of(0.025, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 25, 100, 250, 1_000, 10_000)
          .mapToObj(millis -> Duration.ofNanos(Math.round(millis * 1e6)))
          .toArray(Duration[]::new);

  /** One operation. */
  final class Operation {
    final String name;
    private final Tags tags;
    private final Timer duration;
    private final Map<Integer, Counter> errors = new ConcurrentHashMap<>();

    private Operation(String name) {
      this.name = name;
      tags = protocolTags.and("operation", name);
      duration = timer("pgnfs.operation.duration", "Operations, and the time that each took", tags);
    }

    void record(int status, long nanos) {
      duration.record(nanos, TimeUnit.NANOSECONDS);
      if (status != Protocol.OK) {
        errors.computeIfAbsent(status, this::newErrors).increment();
      }
    }

    private Counter newErrors(int status) {
      return Counter.builder("pgnfs.operation.errors")
          .description("Operations that were answered with a status other than OK")
          .tags(tags.and("status", protocol.statusName(status)))
          .register(registry);
    }
  }

  final Protocol protocol;
  final Timer calls;
  private final MeterRegistry registry;
  private final Tags protocolTags;
  private final AtomicReferenceArray<@Nullable Operation> operations;

  ProtocolMeters(MeterRegistry registry, Protocol protocol) {
    this.registry = registry;
    this.protocol = protocol;
    protocolTags = Tags.of("protocol", protocol.label());
    operations = new AtomicReferenceArray<>(protocol.operations().size());
    calls =
        timer(
            "pgnfs.call.duration",
            "RPC calls, and the time from the arrival of each until its reply was ready",
            protocolTags);
  }

  Operation operation(int number) {
    int index = UnsignedInts.min(number, operations.length() - 1);
    Operation operation = operations.get(index);
    if (operation == null) {
      // In a race, the registry gives both the same meters.
      operation = new Operation(protocol.operations().get(index));
      operations.set(index, operation);
    }
    return operation;
  }

  void reject(RpcError error) {
    Counter.builder("pgnfs.call.errors")
        .description("Calls that failed in the RPC layer")
        .tags(protocolTags.and("error", error.name()))
        .register(registry)
        .increment();
  }

  private Timer timer(String name, String description, Tags tags) {
    return Timer.builder(name)
        .description(description)
        .tags(tags)
        .serviceLevelObjectives(BUCKETS)
        .register(registry);
  }
}
