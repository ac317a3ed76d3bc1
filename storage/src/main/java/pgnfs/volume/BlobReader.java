package pgnfs.volume;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import com.google.common.primitives.Longs;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import pgnfs.cache.CachedBlob;
import pgnfs.fs.Data;
import pgnfs.fs.FsError;
import pgnfs.fs.FsException;
import pgnfs.fs.WouldBlock;
import pgnfs.postgres.BlobTable;
import pgnfs.tree.Blob;
import pgnfs.tree.Extent;
import pgnfs.tree.ReadPlan;
import pgnfs.tree.Run;

/** Fetches the bytes of extents, from the data cache or else from the database. */
final class BlobReader {
  private static final Logger LOG = LoggerFactory.getLogger(BlobReader.class);

  /** Blobs in one query. It bounds the mebibytes that a read of a fragmented range holds. */
  private static final int BATCH = 8;

  private final Lease lease;
  private final VolumeState state;
  private final BlobTable table;
  private final Runnable catchUp;

  BlobReader(Lease lease, VolumeState state, BlobTable table, Runnable catchUp) {
    this.lease = lease;
    this.state = state;
    this.table = table;
    this.catchUp = catchUp;
  }

  /**
   * Plans a read and fetches its bytes. It is planned again if an era ends, as a blob's id may name
   * other bytes in the next. So it is if a blob has gone: maintenance drops one only after the
   * commit that replaced it, so a plan that knows of that commit names the replacement.
   */
  Data read(Supplier<ReadPlan> planner, boolean mayWait) {
    List<Long> missed = List.of();
    boolean hasDoubted = false;
    while (true) {
      Era era = state.era();
      ReadPlan plan = planner.get();
      List<Long> missing = new ArrayList<>(0);
      Data data = plan.assemble((extents, sink) -> fetch(era, extents, sink, mayWait, missing));
      if (missing.isEmpty()) {
        if (state.era().equals(era) && !state.isInDoubt()) {
          state.traffic().read.add(plan.length());
          return data;
        }
      } else if (Collections.disjoint(missing, missed)) {
        catchUp.run();
      } else if (!hasDoubted) {
        hasDoubted = true;
        state.doubt(); // The database may have gone back in time.
      } else {
        LOG.error("Blobs {} of inode {} are missing.", missing, plan.file().id().number());
        throw new FsException(FsError.IO);
      }
      missed = missing;
    }
  }

  private void fetch(
      Era era, List<Extent> extents, Consumer<Run> sink, boolean mayWait, List<Long> missing) {
    Map<Long, List<Extent>> wanted = new TreeMap<>();
    for (Extent extent : extents) {
      CachedBlob cached = era.caches().blob(extent.blob());
      if (cached != null) {
        cached.read(extent, sink);
      } else if (mayWait) {
        wanted.computeIfAbsent(extent.blob(), id -> new ArrayList<>()).add(extent);
      } else {
        throw new WouldBlock();
      }
    }
    for (List<Long> batch : Lists.partition(List.copyOf(wanted.keySet()), BATCH)) {
      for (Blob blob : lease.patiently(() -> table.read(Longs.toArray(batch)))) {
        CachedBlob cached = era.caches().putBlob(blob);
        requireNonNull(wanted.remove(blob.id())).forEach(extent -> cached.read(extent, sink));
      }
    }
    missing.addAll(wanted.keySet());
  }
}
