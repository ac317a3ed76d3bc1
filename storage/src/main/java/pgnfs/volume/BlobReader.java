package pgnfs.volume;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import com.google.common.primitives.Longs;
import java.util.ArrayList;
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

  /** A blob that is still missing after the volume was checked afresh means damage. */
  private static final int MAX_MISSES = 3;

  private final Lease lease;
  private final VolumeState state;
  private final BlobTable table;

  BlobReader(Lease lease, VolumeState state, BlobTable table) {
    this.lease = lease;
    this.state = state;
    this.table = table;
  }

  /** A blob's id may name other bytes in another era, so the read is planned again if one ends. */
  Data read(Supplier<ReadPlan> planner, boolean mayWait) {
    int misses = 0;
    while (true) {
      Era era = state.era();
      ReadPlan plan = planner.get();
      List<Long> missing = new ArrayList<>(0);
      Data data = plan.assemble((extents, sink) -> fetch(era, extents, sink, mayWait, missing));
      if (missing.isEmpty() && state.era().equals(era) && !state.isInDoubt()) {
        return data;
      }
      if (!missing.isEmpty() && ++misses == MAX_MISSES) {
        LOG.error("Blobs {} of inode {} are missing.", missing, plan.file().id().number());
        throw new FsException(FsError.IO);
      }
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
      for (Blob blob : lease.patiently(() -> load(batch))) {
        CachedBlob cached = era.caches().putBlob(blob);
        requireNonNull(wanted.remove(blob.id())).forEach(extent -> cached.read(extent, sink));
      }
    }
    missing.addAll(wanted.keySet());
  }

  private List<Blob> load(List<Long> ids) {
    List<Blob> blobs = table.read(Longs.toArray(ids));
    if (blobs.size() < ids.size()) {
      state.doubt(); // The volume may be deleted, or the database may have gone back in time.
    }
    return blobs;
  }
}
