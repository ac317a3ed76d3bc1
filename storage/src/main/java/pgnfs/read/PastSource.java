package pgnfs.read;

import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import pgnfs.cache.VolumeCaches;
import pgnfs.fs.FsError;
import pgnfs.fs.FsException;
import pgnfs.leader.Lease;
import pgnfs.model.DirtyFile;
import pgnfs.model.LastRead;
import pgnfs.model.Point;
import pgnfs.store.Loaded;
import pgnfs.store.TreeTables;

/** A point in a volume's history. It never changes, so whatever is loaded of it can be kept. */
record PastSource(Point point, VolumeCaches caches, TreeTables tables, Lease lease)
    implements RowSource {
  @Override
  public @Nullable LastRead lastRead(long number) {
    return null;
  }

  @Override
  public @Nullable DirtyFile dirty(long number) {
    return null;
  }

  @Override
  public boolean isUnchanged(int slot) {
    return true;
  }

  @Override
  public <T> T load(Supplier<Loaded<T>> query, Consumer<T> fill) {
    Loaded<T> result = lease.patiently(query);
    if (result.position() < point.position()) {
      // The point has expired, the volume is gone, or the database went back in time.
      throw new FsException(FsError.STALE);
    }
    synchronized (caches) {
      fill.accept(result.value());
    }
    return result.value();
  }
}
