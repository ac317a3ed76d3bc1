package pgnfs.observe.inspect;

import static java.util.Objects.requireNonNull;

import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;
import pgnfs.observe.metrics.CallMeters;
import pgnfs.observe.metrics.CallTally;

/** Measures one interval after another, and nothing at all while it is stopped. For one thread. */
public final class ActivityMeter {
  /** An interval that has ended. */
  public record Interval(double seconds, CallTally tally, Work work) {
    /** Returns a row for each of the busiest keys of one of the tally's tables. */
    <K, R> List<R> busiest(CallTally.Table<K> table, int limit, BiFunction<K, Load, R> row) {
      return table.busiest(limit).stream()
          .map(each -> row.apply(each.getKey(), Load.of(each.getValue(), seconds)))
          .toList();
    }
  }

  private record Start(long time, CallTally tally, Map<Meter.Id, Work.Reading> readings) {}

  private final CallMeters calls;
  private final MeterRegistry registry;
  private @Nullable Start start;

  public ActivityMeter(CallMeters calls, MeterRegistry registry) {
    this.calls = calls;
    this.registry = registry;
  }

  public boolean isRunning() {
    return start != null;
  }

  public void start() {
    start = begin();
  }

  /** Ends the present interval, and begins the next. */
  public Interval lap() {
    Start first = requireNonNull(start);
    Start last = begin();
    start = last;
    double seconds = (last.time() - first.time()) / 1e9;
    return new Interval(
        seconds, first.tally(), Work.between(first.readings(), last.readings(), seconds));
  }

  public void stop() {
    start = null;
    calls.tallyIn(null);
  }

  private Start begin() {
    var tally = new CallTally();
    calls.tallyIn(tally);
    return new Start(calls.now(), tally, Work.read(registry));
  }
}
