package pgnfs.write;

import com.google.common.base.Ticker;
import java.time.Duration;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import pgnfs.db.Reserve;
import pgnfs.model.DirtyFile;
import pgnfs.model.Inode;
import pgnfs.read.BufferedWrites;

/**
 * Owns one volume's unstable writes: it keeps them, counts their memory, and says whether another
 * fits. {@link Flusher} moves them into the database.
 */
public final class WriteBuffer implements BufferedWrites {
  /** Longer than the flusher takes to come back to a file. */
  private static final Duration BLOCKED_FOR = Duration.ofSeconds(10);

  /** The heap that the buffers of all volumes share. */
  public static final class Budget {
    private final long limit;
    private final AtomicLong used = new AtomicLong();

    public Budget(long limit) {
      this.limit = limit;
    }

    public long limit() {
      return limit;
    }

    public long used() {
      return used.get();
    }
  }

  /** A file's buffered writes, and when the first of them came. */
  private record Buffered(DirtyFile file, long since) {}

  private final Budget budget;
  private final DiskFull diskFull;
  private final Reserve reserve;
  private final InstantSource clock;
  private final Ticker ticker;
  private final Map<Long, Buffered> files = new ConcurrentHashMap<>();
  private volatile long growth;
  private volatile long blockedUntil;

  public WriteBuffer(
      Budget budget, DiskFull diskFull, Reserve reserve, InstantSource clock, Ticker ticker) {
    this.budget = budget;
    this.diskFull = diskFull;
    this.reserve = reserve;
    this.clock = clock;
    this.ticker = ticker;
    blockedUntil = ticker.read();
  }

  /** Tells whether a write may be buffered. It must fit in the heap now, and on the disk later. */
  boolean hasRoomFor(int bytes) {
    long buffered = budget.used() + bytes;
    long limit = blockedUntil - ticker.read() > 0 ? budget.limit() / 2 : budget.limit();
    return !diskFull.isAcute() && buffered <= limit && reserve.hasRoomFor(buffered);
  }

  /** While a lock keeps this volume from flushing, it leaves half of the budget to the others. */
  void noteBlockedFlush() {
    blockedUntil = ticker.read() + BLOCKED_FOR.toNanos();
  }

  /** Returns the files whose first buffered write is older than this. */
  List<Long> olderThan(Duration age) {
    long now = ticker.read();
    return files.entrySet().stream()
        .filter(each -> now - each.getValue().since() > age.toNanos())
        .map(Map.Entry::getKey)
        .toList();
  }

  @Override
  public @Nullable DirtyFile dirty(long number) {
    Buffered buffered = files.get(number);
    return buffered == null ? null : buffered.file();
  }

  @Override
  public List<Long> files() {
    return List.copyOf(files.keySet());
  }

  @Override
  public long growth() {
    return growth;
  }

  @Override
  @SuppressWarnings("NonAtomicVolatileUpdate") // Publications come one at a time.
  public void put(long number, @Nullable DirtyFile file) {
    Buffered old = files.get(number);
    growth += DirtyFile.growthOf(file) - DirtyFile.growthOf(old == null ? null : old.file());
    long change = old == null ? 0 : -old.file().weight();
    if (file == null) {
      files.remove(number);
    } else {
      files.put(number, new Buffered(file, old == null ? ticker.read() : old.since()));
      change += file.weight();
    }
    budget.used.addAndGet(change);
  }

  @Override
  public void rebase(long number, @Nullable Inode stored) {
    DirtyFile dirty = dirty(number);
    if (dirty != null) {
      put(number, dirty.over(stored, clock.instant()));
    }
  }
}
