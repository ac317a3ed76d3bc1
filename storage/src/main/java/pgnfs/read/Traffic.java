package pgnfs.read;

import java.util.concurrent.atomic.LongAdder;

/** Counts the bytes that pass through one volume. */
public final class Traffic {
  public final LongAdder read = new LongAdder();
  public final LongAdder written = new LongAdder();

  /** By how much commits have lowered its usage. */
  public final LongAdder deleted = new LongAdder();
}
