package pgnfs.maintenance;

import java.time.InstantSource;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import pgnfs.db.Database;
import pgnfs.store.BlobTable;
import pgnfs.store.Sequences;

/** Starts the passes of one volume. */
record Passes(Database database, MaintenanceRecords.Signs volume, InstantSource clock) {
  Pass purge() {
    return Drain.ofBytes(tables()::purge);
  }

  Pass deleteOrphans() {
    return Drain.ofRows(tables()::deleteOrphans);
  }

  Pass pruneForServer() {
    return Drain.ofRows(tables()::pruneForServer);
  }

  Pass clear() {
    return Drain.ofRows(tables()::clearRemnants);
  }

  Pass expire() {
    var isReleased = new AtomicBoolean();
    return Drain.ofRows(
        () -> {
          if (!isReleased.getAndSet(true)) {
            tables().releaseHistory();
          }
          return tables().expireHistory();
        });
  }

  Pass merge(long[] progress) {
    return new Compaction(
        new ChunkTables(database, volume.id(), clock),
        new BlobTable(database, volume.id()),
        new Sequences(database, volume.id()),
        volume.policy().compression(),
        progress);
  }

  Pass sweep(Optional<long[]> progress) {
    return progress.map(saved -> new BlobGc(tables(), saved)).orElseGet(() -> new BlobGc(tables()));
  }

  private SpaceTables tables() {
    return new SpaceTables(database, volume.id(), clock);
  }
}
