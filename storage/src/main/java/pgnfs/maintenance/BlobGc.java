package pgnfs.maintenance;

import java.sql.ResultSet;
import java.sql.SQLException;
import pgnfs.store.Space;

/**
 * A pass through all of a volume's blobs. Counting references instead would cost every commit, and
 * this finds the leftovers of a crash in the same way as any others.
 */
final class BlobGc implements Pass {
  private final Passes passes;
  private long after;
  private long blobs;
  private Space space;
  private long freed;

  /** Starts from the given {@link #progress}, which is {@link #start} for a new pass. */
  BlobGc(Passes passes, long[] progress) {
    this.passes = passes;
    after = progress[0];
    blobs = progress[1];
    space = new Space(progress[2], progress[3], progress[4]);
    freed = progress[5];
  }

  static long[] start() {
    return new long[] {Long.MIN_VALUE, 0, 0, 0, 0, 0};
  }

  @Override
  public boolean step() {
    if (blobs == 0) {
      passes.applyJournal();
      passes.run("abandon_uploads(?)");
      passes.run("abandon_step(?)");
    }
    long volume = passes.volume().id().value();
    return passes
        .database()
        .runBulk(sql -> sql.one("SELECT * FROM sweep_blobs(?, ?)", this::add, volume, after));
  }

  @Override
  public Outcome outcome() {
    return new Outcome(0, freed, blobs, space);
  }

  @Override
  public long[] progress() {
    return new long[] {after, blobs, space.stored(), space.held(), space.shared(), freed};
  }

  private boolean add(ResultSet batch) throws SQLException {
    after = batch.getLong("last");
    blobs += batch.getLong("seen");
    space = space.plus(Space.read(batch));
    freed += batch.getLong("freed");
    return batch.getBoolean("has_more");
  }
}
