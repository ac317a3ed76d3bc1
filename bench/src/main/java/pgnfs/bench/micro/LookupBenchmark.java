package pgnfs.bench.micro;

import java.util.List;
import java.util.stream.IntStream;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Setup;
import pgnfs.cache.CacheSizes;
import pgnfs.fs.AttributeUpdate;
import pgnfs.fs.Caller;
import pgnfs.fs.FileSystem;
import pgnfs.fs.Found;
import pgnfs.fs.Name;
import pgnfs.fs.NewFile;
import pgnfs.write.Durability;

/** A name's look-up in storage, with and without the caches. */
public class LookupBenchmark extends OnDatabase {
  private static final int FILES = 200;

  @Param({"true", "false"})
  public boolean cached;

  private final List<Name> names =
      IntStream.range(0, FILES).mapToObj(i -> Name.of("file-" + i)).toList();
  private FileSystem volume;
  private int next;

  @Setup
  public void fill() throws InterruptedException {
    volume = open(Durability.RELAXED, cached ? AMPLE : CacheSizes.split(0)).volume();
    for (Name name : names) {
      volume.create(Caller.ROOT, volume.root(), name, NewFile.REGULAR, AttributeUpdate.NONE);
    }
  }

  /** It throws if the name is not found. */
  @Benchmark
  public Found lookup() {
    next = (next + 1) % FILES;
    return volume.lookup(Caller.ROOT, volume.root(), names.get(next));
  }
}
