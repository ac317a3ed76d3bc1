package pgnfs.engine;

import java.time.Duration;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import pgnfs.db.Database;
import pgnfs.db.DatabaseException;
import pgnfs.fs.Unavailable;
import pgnfs.fs.VolumeId;
import pgnfs.leader.Lease;
import pgnfs.store.LogListener;

/**
 * Has a volume catch up as soon as somebody else commits to it. The chores cover what it misses.
 */
public record CommitWatcher(
    Database database,
    Lease lease,
    OwnedVolumes volumes,
    Consumer<VolumeId> onCommit,
    Runnable onInquiry)
    implements Runnable {
  private static final Logger LOG = LoggerFactory.getLogger(CommitWatcher.class);
  private static final Duration PAUSE = Duration.ofMillis(250);

  @Override
  public void run() {
    try {
      while (true) {
        lease.awaitValid();
        listen();
        lease.pause(PAUSE);
      }
    } catch (Unavailable e) {
      LOG.debug("The watch ends with the lease.", e);
    }
  }

  /** Listens until the connection fails, or the lease's does. */
  private void listen() {
    int connection = lease.connection();
    try (var listener = new LogListener(database, onInquiry)) {
      // Nobody has told of the commits before now.
      volumes.listWithClaims().forEach(volume -> onCommit.accept(volume.id()));
      while (lease.connection() == connection) {
        lease.awaitValid();
        for (VolumeId id : listener.await(PAUSE)) {
          volumes.catchUpSoon(id);
          onCommit.accept(id);
        }
      }
    } catch (DatabaseException e) {
      LOG.debug("Listening for commits will start again.", e);
    }
  }
}
