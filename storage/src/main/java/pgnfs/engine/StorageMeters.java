package pgnfs.engine;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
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
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongSupplier;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;
import pgnfs.cache.Caches;
import pgnfs.db.Database;
import pgnfs.fs.VolumeId;
import pgnfs.maintenance.MaintenanceRecords;
import pgnfs.maintenance.Observer;
import pgnfs.maintenance.Task;
import pgnfs.read.VolumeState;
import pgnfs.store.Space;
import pgnfs.write.GroupCommit;
import pgnfs.write.WriteBuffer;

/**
 * Storage's metrics. Their names are a promise to users. Those that read the state of one active
 * spell, or of one volume, leave the registry with it.
 */
public final class StorageMeters implements Observer, GroupCommit.Observer {
  private static final String BYTES = "bytes";

  private final MeterRegistry registry;
  private final InstantSource clock;
  private final Timer commits;
  private final DistributionSummary groups;
  private final Map<Task, TaskMeters> tasks = new EnumMap<>(Task.class);
  private final Map<VolumeId, Space> spaces = new ConcurrentHashMap<>();

  /** Guarded by this. The meters of the whole server are under no volume. */
  private final ListMultimap<VolumeId, Meter> removable = ArrayListMultimap.create();

  private boolean isClosed;

  private record TaskMeters(
      Timer passes, Counter freed, Counter failures, AtomicLong lastFinished) {}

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
                  .baseUnit(BYTES)
                  .description("Contents that were dropped")
                  .tags(tags)
                  .register(registry),
              Counter.builder("pgnfs.maintenance.failures")
                  .description("Passes that failed")
                  .tags(tags)
                  .register(registry),
              new AtomicLong());
      tasks.put(task, meters);
      gauge(
          MaintenanceRecords.NO_VOLUME,
          "pgnfs.maintenance.last.finished",
          "seconds",
          "When this process last finished a pass, since 1970, or 0",
          tags,
          meters.lastFinished()::get);
    }
  }

  public void watch(Caches caches, WriteBuffer.Budget buffer, Database database) {
    VolumeId server = MaintenanceRecords.NO_VOLUME;
    caches
        .gauges()
        .forEach(
            (name, cache) -> {
              Tags tags = Tags.of("cache", name);
              counter(
                  server,
                  "pgnfs.cache.requests",
                  null,
                  "Look-ups in a cache",
                  tags.and("result", "hit"),
                  cache.hits());
              counter(
                  server,
                  "pgnfs.cache.requests",
                  null,
                  "Look-ups in a cache",
                  tags.and("result", "miss"),
                  cache.misses());
              gauge(
                  server,
                  "pgnfs.cache.used",
                  BYTES,
                  "The heap that a cache takes",
                  tags,
                  cache.bytes());
            });
    gauge(
        server,
        "pgnfs.write.buffer.used",
        BYTES,
        "Unstable writes in memory",
        Tags.empty(),
        buffer::used);
    gauge(
        server,
        "pgnfs.write.buffer.limit",
        BYTES,
        "The most that they may take",
        Tags.empty(),
        buffer::limit);
    watch(database);
  }

  private void watch(Database database) {
    VolumeId server = MaintenanceRecords.NO_VOLUME;
    gauge(
        server,
        "pgnfs.pool.connections",
        null,
        "Connections to the database",
        Tags.of("state", "active"),
        () -> database.load().active());
    gauge(
        server,
        "pgnfs.pool.connections",
        null,
        "Connections to the database",
        Tags.of("state", "idle"),
        () -> database.load().idle());
    gauge(
        server,
        "pgnfs.pool.limit",
        null,
        "The most connections that the pool opens",
        Tags.empty(),
        database::poolSize);
    gauge(
        server,
        "pgnfs.pool.waiting",
        null,
        "Threads that wait for a connection",
        Tags.empty(),
        () -> database.load().waiting());
  }

  public void watch(Volume volume) {
    VolumeId id = volume.id;
    VolumeState state = volume.state;
    Tags tags = Tags.of("volume", volume.name.value());
    counter(
        id,
        "pgnfs.volume.read",
        BYTES,
        "Contents that clients read",
        tags,
        state.traffic().read::sum);
    counter(
        id,
        "pgnfs.volume.written",
        BYTES,
        "Contents that clients wrote",
        tags,
        state.traffic().written::sum);
    gauge(
        id,
        "pgnfs.volume.used",
        BYTES,
        "The size of its files, without holes",
        tags,
        state::usedBytes);
    gauge(
        id, "pgnfs.volume.limit", BYTES, "Its --size, or 0", tags, () -> state.policy().maxBytes());
    gauge(
        id,
        "pgnfs.volume.files",
        null,
        "Its files and directories",
        tags,
        () -> state.tip().usedFiles());
    gauge(
        id,
        "pgnfs.volume.files.limit",
        null,
        "Its --files, or 0",
        tags,
        () -> state.policy().maxFiles());
    spaces.put(id, new Space(0, 0));
    gauge(
        id,
        "pgnfs.volume.stored",
        BYTES,
        "What its contents took in the database at the last sweep",
        tags,
        () -> spaceOf(id).stored());
    gauge(
        id,
        "pgnfs.volume.held",
        BYTES,
        "The part of that which only snapshots and history need",
        tags,
        () -> spaceOf(id).held());
  }

  synchronized void forget(VolumeId volume) {
    removable.removeAll(volume).forEach(registry::remove);
    spaces.remove(volume);
  }

  public synchronized void close() {
    isClosed = true;
    List.copyOf(removable.keySet()).forEach(this::forget);
  }

  @Override
  public void committed(int changes, long nanos) {
    groups.record(changes);
    commits.record(nanos, TimeUnit.NANOSECONDS);
  }

  @Override
  public void finished(
      Task task, VolumeId volume, Duration took, long freedBytes, @Nullable Space space) {
    TaskMeters meters = requireNonNull(tasks.get(task));
    meters.passes().record(took);
    meters.freed().increment((double) freedBytes);
    meters.lastFinished().set(clock.instant().getEpochSecond());
    if (space != null) {
      spaces.replace(volume, space);
    }
  }

  @Override
  public void failed(Task task) {
    requireNonNull(tasks.get(task)).failures().increment();
  }

  private Space spaceOf(VolumeId volume) {
    return spaces.getOrDefault(volume, new Space(0, 0));
  }

  private synchronized void gauge(
      VolumeId owner,
      String name,
      @Nullable String unit,
      String description,
      Tags tags,
      LongSupplier value) {
    if (!isClosed) {
      removable.put(
          owner,
          Gauge.builder(name, value::getAsLong)
              .baseUnit(unit)
              .description(description)
              .tags(tags)
              .register(registry));
    }
  }

  /** The function holds the value, as a counter's own reference to its object is weak. */
  private synchronized void counter(
      VolumeId owner,
      String name,
      @Nullable String unit,
      String description,
      Tags tags,
      LongSupplier value) {
    if (!isClosed) {
      removable.put(
          owner,
          FunctionCounter.builder(name, this, self -> (double) value.getAsLong())
              .baseUnit(unit)
              .description(description)
              .tags(tags)
              .register(registry));
    }
  }
}
