package pgnfs.read;

import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import pgnfs.cache.VolumeCaches;
import pgnfs.model.DirtyFile;
import pgnfs.model.LastRead;
import pgnfs.store.Loaded;

/** The state of a volume that one {@link ReadAttempt} reads, and what keeps its caches exact. */
interface RowSource {
  VolumeCaches caches();

  @Nullable DirtyFile dirty(long number);

  @Nullable LastRead lastRead(long number);

  /** Tells whether the keys of a slot are still as they were in this state. */
  boolean isUnchanged(int slot);

  /**
   * Runs a query, and once its result can be judged by {@link #isUnchanged} offers it to the
   * caches.
   */
  <T> T load(Supplier<Loaded<T>> query, Consumer<T> fill);
}
