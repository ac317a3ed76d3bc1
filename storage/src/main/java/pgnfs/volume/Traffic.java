package pgnfs.volume;

import java.util.concurrent.atomic.LongAdder;

/** Counts the bytes that pass through one volume. */
final class Traffic {
  final LongAdder read = new LongAdder();
  final LongAdder written = new LongAdder();

  /** By how much commits have lowered its usage. */
  final LongAdder deleted = new LongAdder();
}
