package pgnfs.posix;

import static com.google.common.base.Verify.verify;

import java.util.List;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import pgnfs.model.Chunk;
import pgnfs.model.Extent;

/** The arithmetic of a write and of a read of 4 KiB, in a chunk that is whole or in pieces. */
@State(Scope.Thread)
public class ExtentBenchmark {
  private static final int PAGE = 4096;

  /** Off any border, so that extents must be cut. */
  private static final long START = Chunk.SIZE / 2 + 100;

  @Param({"1", "256"})
  public int extents;

  private final Extent written = new Extent(START, PAGE, -1, 0);
  private Chunk chunk = Chunk.EMPTY;

  @Setup
  public void fill() {
    int length = Chunk.SIZE / extents;
    for (int i = 0; i < extents; i++) {
      chunk = chunk.with(new Extent((long) i * length, length, i, 0));
    }
    verify(
        ExtentScan.bytesOf(overwrite().extents().iterator()) == Chunk.SIZE
            && overwrite().extents().contains(written),
        "the write is lost");
    verify(ExtentScan.bytesOf(find().iterator()) == PAGE, "the read has a wrong length");
  }

  @Benchmark
  public Chunk overwrite() {
    return chunk.with(written);
  }

  @Benchmark
  public List<Extent> find() {
    return chunk.within(START, START + PAGE);
  }
}
