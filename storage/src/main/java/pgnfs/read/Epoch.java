package pgnfs.read;

import java.util.concurrent.ThreadLocalRandom;
import pgnfs.cache.Caches;
import pgnfs.cache.VolumeCaches;
import pgnfs.db.Database;
import pgnfs.fs.VolumeId;
import pgnfs.store.Sequences;

/**
 * A stretch of time in which a volume's log held only this process's commits, and the database lost
 * none. All that would be wrong after a break belongs to the epoch, and is dropped with it.
 *
 * @param verifier random, so that clients send their unstable writes again (RFC 1813 3.3.7)
 * @param breaks the lease's count of breaks when the epoch began
 */
public record Epoch(long verifier, int breaks, VolumeCaches caches, Sequences ids) {
  /** Begins an epoch with empty caches. */
  public static Epoch begin(Database database, Caches caches, VolumeId volume, int breaks) {
    return new Epoch(
        ThreadLocalRandom.current().nextLong(),
        breaks,
        caches.newView(),
        new Sequences(database, volume));
  }
}
