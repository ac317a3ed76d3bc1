package pgnfs.read;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import pgnfs.cache.VolumeCaches;
import pgnfs.fs.Caller;
import pgnfs.fs.Data;
import pgnfs.fs.FsError;
import pgnfs.fs.FsException;
import pgnfs.fs.InodeId;
import pgnfs.fs.WouldBlock;
import pgnfs.model.Chunk;
import pgnfs.model.Extent;
import pgnfs.model.Run;
import pgnfs.posix.Queries;
import pgnfs.posix.ReadPlan;

/** Fetches the bytes of extents, from the data cache or else from the database. */
public final class BlobReader {
  private static final Logger LOG = LoggerFactory.getLogger(BlobReader.class);

  private final VolumeState state;
  private final BlobLoader loader;
  private final ReadAhead readAhead;
  private final Runnable catchUp;

  /**
   * Prepares to read a volume.
   *
   * @param catchUp returns once the state shows all that is in the log
   */
  public BlobReader(
      VolumeState state,
      Views views,
      BlobLoader loader,
      Executor readers,
      long cacheBytes,
      Runnable catchUp) {
    this.state = state;
    this.loader = loader;
    this.catchUp = catchUp;
    readAhead =
        new ReadAhead(readers, cacheBytes, (file, offset) -> loadChunk(views, file, offset));
  }

  private void loadChunk(Views views, InodeId file, long offset) {
    // The epoch is taken before the plan, so that what is loaded as one ends is dropped with it.
    VolumeCaches caches = state.epoch().caches();
    ReadPlan plan =
        views.query(file, rows -> Queries.read(rows, Caller.ROOT, file, offset, Chunk.SIZE));
    loader.loadAhead(caches, plan.extents());
  }

  /**
   * Plans a read and fetches its bytes. It is planned again if an epoch ends, as a blob's id may
   * name other bytes in the next. So it is if a blob has gone: maintenance drops one only after the
   * commit that replaced it, so a plan that knows of that commit names the replacement.
   */
  public Data read(Supplier<ReadPlan> planner, boolean mayWait) {
    List<Long> missed = List.of();
    boolean hasRecovered = false;
    while (true) {
      Epoch epoch = state.epoch();
      ReadPlan plan = planner.get();
      List<Long> missing = new ArrayList<>(0);
      Data data = plan.assemble(sink -> missing.addAll(fetch(epoch.caches(), plan, sink, mayWait)));
      if (missing.isEmpty()) {
        if (state.epoch().equals(epoch) && state.isServing()) {
          state.traffic().read.add(plan.length());
          return data;
        }
      } else if (Collections.disjoint(missing, missed)) {
        catchUp.run();
      } else if (!hasRecovered) {
        hasRecovered = true;
        state.requestRecovery(); // The database may have gone back in time.
      } else {
        LOG.error("Blobs {} of inode {} are missing.", missing, plan.file().id().number());
        throw new FsException(FsError.IO);
      }
      missed = missing;
    }
  }

  private List<Long> fetch(
      VolumeCaches caches, ReadPlan plan, Consumer<Run> sink, boolean mayWait) {
    List<Extent> absent = BlobLoader.readCached(caches, plan.extents(), sink);
    if (!absent.isEmpty() && !mayWait) {
      throw new WouldBlock();
    }
    List<Long> missing = absent.isEmpty() ? List.of() : loader.load(caches, absent, sink);
    readAhead.saw(plan, absent.isEmpty());
    return missing;
  }
}
