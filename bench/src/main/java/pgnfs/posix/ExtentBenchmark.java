package pgnfs.posix;

import static com.google.common.base.Verify.verify;

import java.util.List;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import pgnfs.model.Extent;
import pgnfs.model.Stripe;

/** The arithmetic of a write and of a read of 4 KiB, in a stripe that is whole or in pieces. */
@State(Scope.Thread)
public class ExtentBenchmark {
  private static final int PAGE = 4096;

  /** Off any border, so that extents must be cut. */
  private static final long START = Stripe.SIZE / 2 + 100;

  @Param({"1", "256"})
  public int extents;

  private final Extent written = new Extent(START, PAGE, -1, 0);
  private Stripe stripe = Stripe.EMPTY;

  @Setup
  public void fill() {
    int length = Stripe.SIZE / extents;
    for (int i = 0; i < extents; i++) {
      stripe = stripe.with(new Extent((long) i * length, length, i, 0));
    }
    verify(
        overwrite().bytes() == Stripe.SIZE && overwrite().extents().contains(written),
        "the write is lost");
    verify(new Stripe(find()).bytes() == PAGE, "the read has a wrong length");
  }

  @Benchmark
  public Stripe overwrite() {
    return stripe.with(written);
  }

  @Benchmark
  public List<Extent> find() {
    return stripe.within(START, START + PAGE);
  }
}
