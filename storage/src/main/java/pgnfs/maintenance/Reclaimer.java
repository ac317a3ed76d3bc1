package pgnfs.maintenance;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Stopwatch;
import com.google.common.collect.Comparators;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.LongConsumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import pgnfs.db.Database;
import pgnfs.fs.VolumeId;

/**
 * Runs the passes that are due for a server's volumes. They take a step each in turn, so that a
 * long one delays no other, and after each step it rests for twice as long, unless that freed space
 * which is urgently needed. For one thread.
 */
final class Reclaimer {
  private static final Duration LOOK_INTERVAL = Duration.ofSeconds(1);
  private static final Duration SAVE_INTERVAL = Duration.ofSeconds(5);
  private static final Duration PAUSE_AFTER_FAILURE = Duration.ofSeconds(10);
  private static final int REST_PER_WORK = 2;

  /** A merge frees little, and each of its steps holds up the volume's writer. */
  private static final int REST_PER_MERGE_BESIDE_WRITERS = 10;

  /** A step that took longer was waiting for something, and has rested already. */
  private static final Duration LONGEST_REST = Duration.ofSeconds(2);

  /** A step that frees less has found no backlog. It is half of the most that one frees. */
  private static final long BACKLOG_BYTES = 16 << 20;

  private record Key(VolumeId volume, Task task) {}

  /** A pass that is under way. */
  private record Running(
      Pass pass, MaintenanceSchedule agenda, Stopwatch sinceStart, Stopwatch sinceSave) {}

  private final Database database;
  private final MaintenanceRecords records;
  private final TaskRecorder recorder;
  private final Maintenance.Host host;
  private final Pressure pressure;
  private final LongConsumer onUrgentFreeing;
  private final Map<VolumeId, MaintenanceSchedule> agendas = new HashMap<>();
  private final Map<Key, Running> running = new LinkedHashMap<>();
  private final Map<Key, Stopwatch> failures = new HashMap<>();
  private final Set<Key> backlogs = new HashSet<>();
  private @Nullable Stopwatch sinceLook;

  Reclaimer(
      Database database,
      TaskRecorder recorder,
      Maintenance.Host host,
      Pressure pressure,
      LongConsumer onUrgentFreeing) {
    this.database = database;
    this.recorder = recorder;
    this.host = host;
    this.pressure = pressure;
    this.onUrgentFreeing = onUrgentFreeing;
    records = new MaintenanceRecords(database);
  }

  /** Does a step of work, if there is any, and returns how long to rest. */
  Duration work() {
    if (sinceLook == null || hasPassed(sinceLook, LOOK_INTERVAL)) {
      sinceLook = stopwatch();
      startDue();
    }
    if (running.isEmpty()) {
      return LOOK_INTERVAL;
    }
    Key key = running.keySet().iterator().next();
    Running next = requireNonNull(running.remove(key));
    Stopwatch step = stopwatch();
    long written = host.written().getAsLong();
    long before = next.pass().outcome().freedBytes();
    attempt(key, () -> step(key, next));
    long freed = next.pass().outcome().freedBytes() - before;
    noteBacklog(key, freed);
    boolean isUrgent = pressure.isHigh();
    if (isUrgent && freed > 0) {
      onUrgentFreeing.accept(freed);
    }
    if (isUrgent && (freed > 0 || !backlogs.isEmpty())) {
      return Duration.ZERO;
    }
    boolean isInTheWay = key.task() == Task.MERGE && host.written().getAsLong() > written;
    return Comparators.min(
        step.elapsed().multipliedBy(isInTheWay ? REST_PER_MERGE_BESIDE_WRITERS : REST_PER_WORK),
        LONGEST_REST);
  }

  /** Keeps the throttle on for as long as any pass finds much to free. */
  private void noteBacklog(Key key, long freed) {
    if (freed >= BACKLOG_BYTES) {
      backlogs.add(key);
    } else {
      backlogs.remove(key);
    }
    backlogs.retainAll(running.keySet());
    if (backlogs.isEmpty()) {
      host.throttle().release();
    } else if (freed > 0) {
      host.throttle().freed(freed);
    }
  }

  private void step(Key key, Running next) {
    Pass pass = next.pass();
    if (!pass.step()) {
      Pass.Outcome outcome = pass.outcome();
      next.agenda().finished(key.task(), outcome);
      recorder.finished(
          key.task(),
          key.volume(),
          next.sinceStart().elapsed(),
          outcome.freedBytes(),
          outcome.space());
      return;
    }
    if (pass.progress().length > 0 && hasPassed(next.sinceSave(), SAVE_INTERVAL)) {
      records.saveProgress(key.volume(), key.task().label(), pass.progress());
      next.sinceSave().reset().start();
    }
    running.put(key, next);
  }

  private void startDue() {
    failures.values().removeIf(since -> hasPassed(since, PAUSE_AFTER_FAILURE));
    List<MaintenanceRecords.Signs> volumes = records.signs(host.server());
    agendas
        .keySet()
        .retainAll(volumes.stream().map(MaintenanceRecords.Signs::id).collect(Collectors.toSet()));
    for (MaintenanceRecords.Signs volume : volumes) {
      MaintenanceSchedule agenda =
          agendas.computeIfAbsent(
              volume.id(), id -> new MaintenanceSchedule(host.ticker(), host.isShortOfRoom()));
      if (volume.name() == null) {
        running
            .keySet()
            .removeIf(key -> key.volume().equals(volume.id()) && key.task() != Task.PURGE);
      }
      long turnover = host.turnover().applyAsLong(volume.id());
      for (Task task : Task.values()) {
        var key = new Key(volume.id(), task);
        if (!running.containsKey(key)
            && !failures.containsKey(key)
            && agenda.isDue(task, volume, turnover)) {
          long earlier = agenda.started(task, volume.position(), turnover);
          attempt(
              key,
              () ->
                  running.put(
                      key,
                      new Running(start(task, volume, earlier), agenda, stopwatch(), stopwatch())));
        }
      }
    }
  }

  private Pass start(Task task, MaintenanceRecords.Signs volume, long earlierPosition) {
    var passes = new Passes(database, volume, host.clock());
    return switch (task) {
      case PURGE -> passes.purge();
      case CLEAR -> passes.clear();
      case EXPIRE -> passes.expire();
      case MERGE ->
          passes.merge(
              records
                  .progress(volume.id(), task.label())
                  .orElse(Compaction.start(earlierPosition)));
      case SWEEP -> passes.sweep(records.progress(volume.id(), task.label()));
      case VACUUM, VACUUM_ALL -> throw new IllegalArgumentException(task + " is for no one volume");
    };
  }

  /** A pass that fails is given up. The next goes on from its saved progress. */
  private void attempt(Key key, Runnable work) {
    try {
      work.run();
    } catch (RuntimeException e) {
      recorder.failed(key.task(), key.volume(), e);
      failures.put(key, stopwatch());
      Optional.ofNullable(agendas.get(key.volume())).ifPresent(agenda -> agenda.failed(key.task()));
    }
  }

  private Stopwatch stopwatch() {
    return Stopwatch.createStarted(host.ticker());
  }

  private static boolean hasPassed(Stopwatch since, Duration time) {
    return since.elapsed().compareTo(time) >= 0;
  }
}
