package pgnfs.maintenance;

import pgnfs.store.Space;

/**
 * A pass through all of a volume's blobs. Counting references instead would cost every commit, and
 * this finds the leftovers of a crash in the same way as any others.
 */
final class BlobGc implements Pass {
  private final SpaceTables tables;
  private long after;
  private long blobs;
  private long stored;
  private long held;
  private long freed;

  BlobGc(SpaceTables tables) {
    this(tables, new long[] {Long.MIN_VALUE, 0, 0, 0, 0});
  }

  BlobGc(SpaceTables tables, long[] progress) {
    this.tables = tables;
    after = progress[0];
    blobs = progress[1];
    stored = progress[2];
    held = progress[3];
    freed = progress[4];
  }

  @Override
  public boolean step() {
    if (blobs == 0) {
      tables.abandonUploads();
    }
    SpaceTables.Swept swept = tables.sweep(after);
    after = swept.last();
    blobs += swept.blobs();
    stored += swept.space().stored();
    held += swept.space().held();
    freed += swept.freed();
    return swept.hasMore();
  }

  @Override
  public Outcome outcome() {
    return new Outcome(0, freed, blobs, new Space(stored, held));
  }

  @Override
  public long[] progress() {
    return new long[] {after, blobs, stored, held, freed};
  }
}
