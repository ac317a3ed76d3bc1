package pgnfs.maintenance;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Streams;
import java.time.Duration;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import pgnfs.base.Sizes;
import pgnfs.db.Database;
import pgnfs.db.DatabaseException;
import pgnfs.db.Reserve;
import pgnfs.fs.VolumeId;
import pgnfs.fs.VolumeName;

/**
 * Runs all maintenance now, for the volumes of every server, and without resting. For one thread.
 */
public final class Cleanup {
  /** After this, a volume whose log is held is reported, and the others have their turn. */
  private static final Duration LOCK_TIMEOUT = Duration.ofSeconds(30);

  /** What was done for a volume. Its name is null if it had been deleted. */
  public record Volume(
      @Nullable VolumeName name, long expiredRows, long mergedChunks, long freedBytes) {}

  /**
   * What was done in all.
   *
   * @param bytesBefore the size of pgnfs's tables on disk
   * @param holders describes what kept VACUUM from making space reusable, or keeps the database's
   *     log
   */
  public record Report(
      List<Volume> volumes,
      long bytesBefore,
      long bytesAfter,
      List<String> holders,
      List<String> failures) {
    public long freedBytes() {
      return volumes.stream().mapToLong(Volume::freedBytes).sum();
    }

    /** Returns sentences for a person. */
    public List<String> describe() {
      List<String> lines = new ArrayList<>();
      for (Volume volume : volumes) {
        String freed = Sizes.format(volume.freedBytes());
        lines.add(
            volume.name() == null
                ? "A deleted volume: freed " + freed + "."
                : "%s: freed %s, merged %d chunks, expired %d rows of history."
                    .formatted(volume.name(), freed, volume.mergedChunks(), volume.expiredRows()));
      }
      lines.add(
          "Freed %s in all. The tables took %s and now take %s; free space within them is reused."
              .formatted(
                  Sizes.format(freedBytes()), Sizes.format(bytesBefore), Sizes.format(bytesAfter)));
      holders.forEach(holder -> lines.add("Space cannot be reused because of " + holder + "."));
      lines.addAll(failures);
      return lines;
    }
  }

  private final Database database;
  private final InstantSource clock;
  private final MaintenanceRecords records;
  private final Scheduler scheduler;
  private final Vacuum vacuum;
  private final BlobMover mover;
  private final Map<Task, DatabaseException> failures = new EnumMap<>(Task.class);

  public Cleanup(Database database, InstantSource clock) {
    this(database, clock, new Observer() {});
  }

  public Cleanup(Database database, InstantSource clock, Observer observer) {
    this.database = database;
    this.clock = clock;
    mover = new BlobMover(database);
    records = new MaintenanceRecords(database);
    scheduler = new Scheduler(records, clock, observer);
    vacuum = new Vacuum(new TableUpkeep(database), database.reserve(), scheduler);
  }

  /**
   * Reclaims, and then vacuums and analyzes every table. A task that fails does not stop the
   * others, which may make the room that it lacked.
   *
   * @throws DatabaseException if the database cannot be used at all
   */
  public Report run() {
    TableUpkeep upkeep = vacuum.upkeep();
    long before = sizeOf(upkeep.tables(true));
    Map<String, String> holders = upkeep.holders();
    List<Volume> volumes = reclaimAll();
    attempt(Task.VACUUM_ALL, () -> vacuum.all(false));
    List<String> lasting = List.copyOf(upkeep.stillHolding(holders).values());
    List<String> failed =
        failures.entrySet().stream()
            .map(
                each ->
                    "The task "
                        + each.getKey().label()
                        + " failed. "
                        + database.explain(each.getValue()).getMessage())
            .toList();
    return new Report(volumes, before, sizeOf(upkeep.tables(true)), lasting, failed);
  }

  /**
   * Does all but VACUUM and ANALYZE.
   *
   * @throws DatabaseException if any task failed
   */
  public List<Volume> reclaim() {
    List<Volume> volumes = reclaimAll();
    if (!failures.isEmpty()) {
      throw failures.values().iterator().next();
    }
    return volumes;
  }

  /**
   * Has the tables give free pages back if the disk lacks that room, and tells whether it has it.
   */
  public boolean makeRoomFor(long bytes) {
    Reserve reserve = database.reserve();
    Runnable shrink = () -> attempt(Task.VACUUM, () -> mover.shrink(() -> vacuum.all(false)));
    if (!reserve.hasRoomFor(bytes)) {
      shrink.run();
    }
    if (!reserve.hasRoomFor(bytes)) {
      run();
      mover.restart();
      shrink.run();
    }
    return reserve.hasRoomFor(bytes);
  }

  private List<Volume> reclaimAll() {
    failures.clear();
    // Within a pool, what one volume lets go may be a blob of another's.
    List<Passes> all =
        records.signs(null).stream()
            .map(volume -> new Passes(database, volume, clock, LOCK_TIMEOUT))
            .toList();
    List<Volume> released = all.stream().map(this::release).toList();
    return Streams.zip(all.stream(), released.stream(), this::sweep).toList();
  }

  /** Deletes the rows that nothing needs. */
  private Volume release(Passes passes) {
    VolumeId id = passes.volume().id();
    if (passes.volume().name() == null) {
      return new Volume(null, 0, 0, run(Task.PURGE, passes).freedBytes());
    }
    passes.applyJournal();
    run(Task.CLEAR, id, Drain.ofRows(() -> passes.count("delete_orphans(?, ?)", passes.now())));
    run(Task.CLEAR, passes);
    attempt(Task.EXPIRE, () -> Tending.followClock(passes, false, null));
    run(Task.EXPIRE, id, Drain.ofRows(() -> passes.count("prune_for_server(?)")));
    return new Volume(passes.volume().name(), run(Task.EXPIRE, passes).items(), 0, 0);
  }

  private Volume sweep(Passes passes, Volume released) {
    if (released.name() == null) {
      return released;
    }
    // Sweeping first lets deduplication find the older blobs.
    Pass.Outcome first = run(Task.SWEEP, passes);
    long merged = run(Task.MERGE, passes).items();
    long freed = first.freedBytes();
    if (merged > 0) {
      // Merging writes too, so only the difference counts.
      Pass.Outcome second = run(Task.SWEEP, passes);
      freed +=
          Math.max(
              0, requireNonNull(first.space()).stored() - requireNonNull(second.space()).stored());
    }
    return new Volume(released.name(), released.expiredRows(), merged, freed);
  }

  private void attempt(Task task, Runnable work) {
    try {
      work.run();
    } catch (DatabaseException e) {
      if (e.kind() == DatabaseException.Kind.DISCONNECTED
          || e.kind() == DatabaseException.Kind.NOT_SENT) {
        throw e;
      }
      failures.putIfAbsent(task, e);
    }
  }

  private Pass.Outcome run(Task task, Passes passes) {
    return run(task, passes.volume().id(), passes.whole(task));
  }

  private Pass.Outcome run(Task task, VolumeId volume, Pass pass) {
    attempt(task, () -> scheduler.run(task, volume, pass, () -> true));
    return pass.outcome();
  }

  private static long sizeOf(List<TableUpkeep.Table> tables) {
    return tables.stream().mapToLong(TableUpkeep.Table::bytes).sum();
  }
}
