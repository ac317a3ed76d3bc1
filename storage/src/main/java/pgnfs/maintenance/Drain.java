package pgnfs.maintenance;

import java.util.Optional;
import java.util.function.Supplier;

/** A pass that repeats one statement until that finds nothing left. */
final class Drain implements Pass {
  private final Supplier<Optional<Long>> statement;
  private final boolean countsBytes;
  private long total;

  private Drain(Supplier<Optional<Long>> statement, boolean countsBytes) {
    this.statement = statement;
    this.countsBytes = countsBytes;
  }

  static Drain ofRows(Supplier<Optional<Long>> statement) {
    return new Drain(statement, false);
  }

  static Drain ofBytes(Supplier<Optional<Long>> statement) {
    return new Drain(statement, true);
  }

  @Override
  public boolean step() {
    Optional<Long> count = statement.get();
    total += count.orElse(0L);
    return count.isPresent();
  }

  @Override
  public Outcome outcome() {
    return countsBytes ? new Outcome(0, total, 0, null) : new Outcome(total, 0, 0, null);
  }
}
