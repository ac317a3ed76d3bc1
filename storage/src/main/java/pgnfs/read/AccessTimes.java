package pgnfs.read;

import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;
import org.jspecify.annotations.Nullable;
import pgnfs.fs.Attributes;
import pgnfs.model.LastRead;

/** The access times of a volume's files that clients see, and that are yet to be stored. */
public final class AccessTimes {
  /** As with Linux's relatime, a file that does not change gets a new access time once a day. */
  private static final Duration COARSENESS = Duration.ofDays(1);

  /**
   * Only a volume that cannot commit gathers so many. A file left out is noted at its next read.
   */
  private static final int MAX_PENDING = 100_000;

  private final InstantSource clock;
  private final ConcurrentMap<Long, LastRead> pending = new ConcurrentHashMap<>();

  public AccessTimes(InstantSource clock) {
    this.clock = clock;
  }

  /** Returns the live map, by inode number. Whoever stores an entry removes it. */
  public Map<Long, LastRead> pending() {
    return pending;
  }

  @Nullable LastRead of(long number) {
    return pending.get(number);
  }

  /** Notes that a file has been read, and returns it as it is afterwards. */
  Attributes note(Attributes file) {
    Instant now = clock.instant();
    Instant last = file.atime();
    boolean isRecent =
        last.isAfter(file.mtime())
            && last.isAfter(file.ctime())
            && now.isBefore(last.plus(COARSENESS));
    if (isRecent || now.equals(last) || pending.size() >= MAX_PENDING) {
      return file;
    }
    pending.merge(
        file.id().number(),
        new LastRead(file.change(), now),
        (known, read) -> known.change() > read.change() ? known : read);
    return file.withAtime(now);
  }
}
