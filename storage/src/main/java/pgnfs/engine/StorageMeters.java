package pgnfs.engine;

import static java.util.Objects.requireNonNull;

import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.DistributionSummary;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.Timer;
import java.time.Duration;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.Collection;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;
import pgnfs.cache.Caches;
import pgnfs.db.Database;
import pgnfs.fs.VolumeName;
import pgnfs.maintenance.Observer;
import pgnfs.maintenance.Task;
import pgnfs.read.VolumeState;
import pgnfs.write.GroupCommit;
import pgnfs.write.WriteBuffer;

/**
 * Storage's metrics. Their names are a promise to users. Those that read the state of one active
 * spell, or of one volume, leave the registry with it.
 */
public final class StorageMeters implements Observer, GroupCommit.Observer {
  /** Each volume's meters take heap here, and eight series in whatever stores them. */
  static final int METERED_IDLE_VOLUMES = 1_000;

  private record TaskMeters(
      Timer passes, Counter freed, Counter failures, AtomicLong lastFinished) {}

  private record Metered(Volume volume, Group meters) {}

  private final MeterRegistry registry;
  private final InstantSource clock;
  private final Timer commits;
  private final Timer batches;
  private final DistributionSummary groups;
  private final Map<Task, TaskMeters> tasks = new EnumMap<>(Task.class);

  // Guarded by this.
  private final List<Meter> ofServer = new ArrayList<>();
  private final Map<VolumeName, Metered> ofVolumes = new HashMap<>();
  private final Map<Volume, VolumeName> names = new HashMap<>();
  private boolean isClosed;

  public StorageMeters(MeterRegistry registry, InstantSource clock) {
    this.registry = registry;
    this.clock = clock;
    commits =
        Timer.builder("pgnfs.commit.duration")
            .description("The time that the database took for a commit")
            .serviceLevelObjectives(
                LongStream.of(
                        250, 500, 1_000, 2_500, 5_000, 10_000, 25_000, 100_000, 500_000, 2_500_000)
                    .mapToObj(micros -> Duration.ofNanos(1000 * micros))
                    .toArray(Duration[]::new))
            .register(registry);
    batches =
        Timer.builder("pgnfs.journal.batch.duration")
            .description("The time that the database took to apply a journal's tail")
            .register(registry);
    groups =
        DistributionSummary.builder("pgnfs.commit.group.size")
            .description("The changes that shared a commit")
            .register(registry);
    for (Task task : Task.values()) {
      Tags tags = Tags.of("task", task.label());
      var meters =
          new TaskMeters(
              Timer.builder("pgnfs.maintenance.duration")
                  .description("The time that a pass took, with its rests")
                  .tags(tags)
                  .register(registry),
              Counter.builder("pgnfs.maintenance.freed")
                  .baseUnit("bytes")
                  .description("Contents that were dropped")
                  .tags(tags)
                  .register(registry),
              Counter.builder("pgnfs.maintenance.failures")
                  .description("Passes that failed")
                  .tags(tags)
                  .register(registry),
              new AtomicLong());
      tasks.put(task, meters);
      ofServer("task", task.label())
          .gauge(
              "maintenance.last.finished",
              "seconds",
              "When this process last finished a pass, since 1970, or 0",
              meters.lastFinished()::get);
    }
  }

  public synchronized void watch(Caches caches, WriteBuffer.Budget buffer, Database database) {
    caches
        .gauges()
        .forEach(
            (name, cache) -> {
              ofServer("cache", name, "result", "hit")
                  .counter("cache.requests", null, "Look-ups in a cache", cache.hits());
              ofServer("cache", name, "result", "miss")
                  .counter("cache.requests", null, "Look-ups in a cache", cache.misses());
              ofServer("cache", name)
                  .bytes("cache.used", "The heap that a cache takes", cache.bytes());
            });
    ofServer("state", "active")
        .count("pool.connections", "Connections to the database", () -> database.load().active());
    ofServer("state", "idle")
        .count("pool.connections", "Connections to the database", () -> database.load().idle());
    Group all = ofServer();
    all.bytes("write.buffer.used", "Unstable writes in memory", buffer::used);
    all.bytes("write.buffer.limit", "The most that they may take", buffer::limit);
    all.count("pool.limit", "The most connections that the pool opens", database::poolSize);
    all.count(
        "pool.waiting", "Threads that wait for a connection", () -> database.load().waiting());
  }

  /** Measures the journals of a live view of the volumes. */
  public synchronized void watchJournals(Collection<Volume> volumes) {
    Group all = ofServer();
    all.count(
        "journal.tail.length",
        "Commits that are not in their tables yet",
        () -> volumes.stream().mapToLong(volume -> volume.journal.length()).sum());
    all.gauge(
        "journal.tail.age",
        "seconds",
        "How long the oldest of those has waited",
        () ->
            volumes.stream().mapToLong(volume -> volume.journal.age().toNanos()).max().orElse(0)
                / 1e9);
  }

  /**
   * Gives a volume its meters. Beyond a limit, it gets them once clients have used its contents.
   */
  synchronized void watch(Volume volume) {
    VolumeName name = volume.state.name();
    Metered namesake = ofVolumes.get(name);
    if (namesake != null && namesake.volume() != volume) {
      forget(namesake.volume());
    }
    if (!name.equals(names.getOrDefault(volume, name))) {
      forget(volume); // It has been renamed.
    }
    VolumeState state = volume.state;
    boolean isIdle = volume.turnover() + state.traffic().read.sum() == 0;
    if (isClosed
        || ofVolumes.containsKey(name)
        || (isIdle && ofVolumes.size() >= METERED_IDLE_VOLUMES)) {
      return;
    }
    var own = new Group(registry, Tags.of("volume", name.value()), new ArrayList<>());
    ofVolumes.put(name, new Metered(volume, own));
    names.put(volume, name);
    own.counter("volume.read", "bytes", "Contents that clients read", state.traffic().read::sum);
    own.counter(
        "volume.written", "bytes", "Contents that clients wrote", state.traffic().written::sum);
    own.bytes("volume.used", "The size of its files, without holes", state::usedBytes);
    own.bytes("volume.limit", "Its --size, or 0", () -> state.policy().maxBytes());
    own.count("volume.files", "Its files and directories", () -> state.tip().usedFiles());
    own.count("volume.files.limit", "Its --files, or 0", () -> state.policy().maxFiles());
    own.bytes(
        "volume.stored",
        "What its contents took in the database at the last sweep",
        () -> volume.space.stored());
    own.bytes(
        "volume.held",
        "The part of that which only snapshots and history need",
        () -> volume.space.held());
  }

  synchronized void forget(Volume volume) {
    Metered metered = ofVolumes.remove(names.remove(volume));
    if (metered != null) {
      metered.meters().members().forEach(registry::remove);
    }
  }

  public synchronized void close() {
    isClosed = true;
    ofServer.forEach(registry::remove);
    List.copyOf(ofVolumes.values()).forEach(metered -> forget(metered.volume()));
  }

  @Override
  public void committed(int changes, long nanos) {
    groups.record(changes);
    commits.record(nanos, TimeUnit.NANOSECONDS);
  }

  @Override
  public void applied(long nanos) {
    batches.record(nanos, TimeUnit.NANOSECONDS);
  }

  @Override
  public void finished(Task task, Duration took, long freedBytes) {
    TaskMeters meters = requireNonNull(tasks.get(task));
    meters.passes().record(took);
    meters.freed().increment((double) freedBytes);
    meters.lastFinished().set(clock.instant().getEpochSecond());
  }

  @Override
  public void failed(Task task) {
    requireNonNull(tasks.get(task)).failures().increment();
  }

  private Group ofServer(String... tags) {
    return new Group(registry, Tags.of(tags), ofServer);
  }

  /** Registers meters with the same tags, and keeps them in a list. Names start with "pgnfs.". */
  private record Group(MeterRegistry registry, Tags tags, List<Meter> members) {
    void bytes(String name, String description, LongSupplier value) {
      gauge(name, "bytes", description, value::getAsLong);
    }

    void count(String name, String description, LongSupplier value) {
      gauge(name, null, description, value::getAsLong);
    }

    void gauge(String name, @Nullable String unit, String description, Supplier<Number> value) {
      var gauge = Gauge.builder("pgnfs." + name, value);
      members.add(gauge.baseUnit(unit).description(description).tags(tags).register(registry));
    }

    /** The function holds the value, as a counter's own reference to its object is weak. */
    void counter(String name, @Nullable String unit, String description, LongSupplier value) {
      var counter =
          FunctionCounter.builder("pgnfs." + name, registry, any -> (double) value.getAsLong());
      members.add(counter.baseUnit(unit).description(description).tags(tags).register(registry));
    }
  }
}
