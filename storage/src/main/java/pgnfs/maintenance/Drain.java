package pgnfs.maintenance;

import java.util.OptionalLong;
import java.util.function.Supplier;

/** A pass that repeats one statement until that finds nothing left. */
final class Drain implements Pass {
  private final Supplier<OptionalLong> statement;
  private final boolean countsBytes;
  private long total;

  private Drain(Supplier<OptionalLong> statement, boolean countsBytes) {
    this.statement = statement;
    this.countsBytes = countsBytes;
  }

  static Drain ofRows(Supplier<OptionalLong> statement) {
    return new Drain(statement, false);
  }

  static Drain ofBytes(Supplier<OptionalLong> statement) {
    return new Drain(statement, true);
  }

  @Override
  public boolean step() {
    OptionalLong count = statement.get();
    total += count.orElse(0);
    return count.isPresent();
  }

  @Override
  public Outcome outcome() {
    return countsBytes ? new Outcome(0, total, 0, null) : new Outcome(total, 0, 0, null);
  }
}
