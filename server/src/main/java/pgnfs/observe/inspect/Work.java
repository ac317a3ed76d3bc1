package pgnfs.observe.inspect;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.ImmutableListMultimap;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** What the meters counted in a few seconds. It names nothing that a client chose. */
public record Work(
    List<Operation> operations,
    List<Failure> errors,
    double commitsPerSecond,
    @Nullable Double meanCommitSeconds,
    List<Cache> caches) {
  private static final String OPERATIONS = "pgnfs.operation.duration";
  private static final String ERRORS = "pgnfs.operation.errors";
  private static final String COMMITS = "pgnfs.commit.duration";
  private static final String CACHES = "pgnfs.cache.requests";
  private static final Set<String> METERS = Set.of(OPERATIONS, ERRORS, COMMITS, CACHES);

  /** An operation that was used. */
  public record Operation(
      String protocol, String operation, double perSecond, double meanSeconds) {}

  /** An answer other than OK, which has been given {@code total} times since the start. */
  public record Failure(
      String protocol, String operation, String status, double perSecond, long total) {}

  /** The share of hits is null if there was no request. */
  public record Cache(String cache, double requestsPerSecond, @Nullable Double hitShare) {}

  /** A meter's count, and for a timer its total time. */
  record Reading(double count, double seconds) {
    static final Reading ZERO = new Reading(0, 0);

    static Reading of(Meter meter) {
      return meter instanceof Timer timer
          ? new Reading((double) timer.count(), timer.totalTime(TimeUnit.SECONDS))
          : new Reading(meter.measure().iterator().next().getValue(), 0);
    }
  }

  /** What one meter counted. */
  private record Change(Meter.Id id, double count, double seconds, long total) {
    String tag(String key) {
      return requireNonNull(id.getTag(key));
    }
  }

  static Map<Meter.Id, Reading> read(MeterRegistry registry) {
    return registry.getMeters().stream()
        .filter(meter -> METERS.contains(meter.getId().getName()))
        .collect(Collectors.toMap(Meter::getId, Reading::of));
  }

  static Work between(Map<Meter.Id, Reading> first, Map<Meter.Id, Reading> last, double seconds) {
    ImmutableListMultimap<String, Change> changes =
        last.entrySet().stream()
            .map(
                meter ->
                    change(
                        meter.getKey(),
                        first.getOrDefault(meter.getKey(), Reading.ZERO),
                        meter.getValue()))
            .sorted(
                Comparator.comparingDouble(Change::count).thenComparing(Change::total).reversed())
            .collect(
                ImmutableListMultimap.toImmutableListMultimap(
                    change -> change.id().getName(), change -> change));
    double commits = changes.get(COMMITS).stream().mapToDouble(Change::count).sum();
    double committing = changes.get(COMMITS).stream().mapToDouble(Change::seconds).sum();
    return new Work(
        changes.get(OPERATIONS).stream()
            .filter(change -> change.count() > 0)
            .map(change -> operation(change, seconds))
            .toList(),
        changes.get(ERRORS).stream().map(change -> failure(change, seconds)).toList(),
        commits / seconds,
        commits == 0 ? null : committing / commits,
        changes.get(CACHES).stream()
            .collect(Collectors.groupingBy(change -> change.tag("cache")))
            .entrySet()
            .stream()
            .map(cache -> cache(cache.getKey(), cache.getValue(), seconds))
            .sorted(Comparator.comparing(Cache::cache))
            .toList());
  }

  private static Change change(Meter.Id id, Reading first, Reading last) {
    return new Change(
        id, last.count() - first.count(), last.seconds() - first.seconds(), (long) last.count());
  }

  private static Operation operation(Change change, double seconds) {
    return new Operation(
        change.tag("protocol"),
        change.tag("operation"),
        change.count() / seconds,
        change.seconds() / change.count());
  }

  private static Failure failure(Change change, double seconds) {
    return new Failure(
        change.tag("protocol"),
        change.tag("operation"),
        change.tag("status"),
        change.count() / seconds,
        change.total());
  }

  private static Cache cache(String name, List<Change> results, double seconds) {
    double requests = results.stream().mapToDouble(Change::count).sum();
    double hits =
        results.stream()
            .filter(result -> result.tag("result").equals("hit"))
            .mapToDouble(Change::count)
            .sum();
    return new Cache(name, requests / seconds, requests == 0 ? null : hits / requests);
  }
}
