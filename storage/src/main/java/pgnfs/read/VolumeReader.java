package pgnfs.read;

import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import pgnfs.db.DatabaseException;
import pgnfs.fs.WouldBlock;
import pgnfs.leader.Lease;
import pgnfs.posix.PublishedRows;
import pgnfs.store.TreeTables;

/** Runs queries on one consistent state of a volume, beside its writer. */
public record VolumeReader(Lease lease, VolumeState state, TreeTables tables, Exclusive writer) {
  private static final Logger LOG = LoggerFactory.getLogger(VolumeReader.class);

  /** Each attempt finds more in the caches, and so is shorter and less likely to be overtaken. */
  private static final int ATTEMPTS = 3;

  /** Runs a query in the volume's writer, which recovers first if it must. */
  public interface Exclusive {
    <T> T read(Function<PublishedRows, T> query);
  }

  /** Waits for whatever the query needs. The last resort is the writer, which none can overtake. */
  public <T> T read(Function<PublishedRows, T> query) {
    lease.awaitValid();
    T result = tryRead(query, tables);
    return result != null ? result : writer.read(query);
  }

  /** Answers from memory, or throws {@link WouldBlock}. */
  public <T> T readNow(Function<PublishedRows, T> query) {
    T result = tryRead(query, null);
    if (result == null) {
      throw new WouldBlock();
    }
    return result;
  }

  /** Runs the query for the sake of the caches, or of a refusal. It may give up. */
  public void prefetch(Function<PublishedRows, ?> query) {
    tryRead(query, tables);
  }

  private <T> @Nullable T tryRead(Function<PublishedRows, T> query, @Nullable TreeTables source) {
    for (int i = 0; i < ATTEMPTS && lease.isValid() && state.isServing(); i++) {
      try {
        return query.apply(new ReadAttempt(LiveSource.forReader(state), source));
      } catch (ReadAttempt.Overtaken e) {
        state.awaitPublication();
      } catch (DatabaseException | IllegalStateException e) {
        LOG.debug("A read is left to the writer, which recovers or reports the fault.", e);
        break;
      }
    }
    return null;
  }
}
