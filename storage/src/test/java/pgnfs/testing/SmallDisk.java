package pgnfs.testing;

import java.util.concurrent.atomic.AtomicLong;
import pgnfs.base.FreeSpace;

/** A pretended disk that holds a database's real tables, and starts with some room beside them. */
public final class SmallDisk implements FreeSpace {
  private final Tables tables;
  private final AtomicLong size;

  public SmallDisk(Tables tables, long freeBytes) {
    this.tables = tables;
    size = new AtomicLong(used() + freeBytes);
  }

  public void enlarge(long bytes) {
    size.addAndGet(bytes);
  }

  @Override
  public long bytes() {
    return size.get() - used();
  }

  private long used() {
    // Unlike the size of a table, this waits for no lock.
    return tables.number("SELECT pg_database_size(current_database())");
  }
}
