package pgnfs.read;

import java.time.Duration;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import pgnfs.cache.VolumeCaches;
import pgnfs.db.DatabaseException;
import pgnfs.model.DirtyFile;
import pgnfs.model.LastRead;
import pgnfs.store.Loaded;

/** The state of a volume that was published when this object was made. */
public final class LiveSource implements RowSource {
  /** How long the database may show a commit that is not published before the writer is asked. */
  private static final Duration PUBLICATION_WAIT = Duration.ofMillis(50);

  private final VolumeState state;
  private final Duration patience;
  private final long sequence;
  private final VolumeCaches caches;

  private LiveSource(VolumeState state, Duration patience) {
    this.state = state;
    this.patience = patience;
    sequence = state.sequence();
    caches = state.epoch().caches();
  }

  static LiveSource forReader(VolumeState state) {
    return new LiveSource(state, PUBLICATION_WAIT);
  }

  /** The writer has nobody to wait for. */
  public static LiveSource forWriter(VolumeState state) {
    return new LiveSource(state, Duration.ZERO);
  }

  @Override
  public VolumeCaches caches() {
    return caches;
  }

  @Override
  public @Nullable LastRead lastRead(long number) {
    return state.accessTimes().of(number);
  }

  @Override
  public @Nullable DirtyFile dirty(long number) {
    return state.dirty(number);
  }

  @Override
  public boolean isUnchanged(int slot) {
    return state.isUnchanged(slot, sequence);
  }

  /** The stamps can judge a result only once every commit that its query saw has been published. */
  @Override
  public <T> T load(Supplier<Loaded<T>> query, Consumer<T> fill) {
    long published = state.tip().position();
    Loaded<T> result = query.get();
    if (result.position() < published || !state.awaitPosition(result.position(), patience)) {
      throw new DatabaseException(
          DatabaseException.Kind.OUT_OF_STEP,
          "the log ends at " + result.position() + ", not at " + published);
    }
    state.fill(() -> fill.accept(result.value()));
    return result.value();
  }
}
