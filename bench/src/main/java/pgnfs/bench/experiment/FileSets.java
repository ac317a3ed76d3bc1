package pgnfs.bench.experiment;

import static com.google.common.base.Verify.verify;

import com.google.common.collect.ImmutableMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.IntStream;
import pgnfs.base.Bytes;
import pgnfs.bench.layout.Store;
import pgnfs.bench.rig.Contents;
import pgnfs.bench.rig.Effort;

/** Writes sets of 50 and 500 files of 8, 80 and 800 KB, reads them at random, and deletes them. */
final class FileSets {
  private static final List<Integer> COUNTS = List.of(50, 500);
  private static final List<Integer> KILOBYTES = List.of(8, 80, 800);

  private FileSets() {}

  /** Returns the files per second of each step and set. */
  static Map<String, Double> run(Store store, Effort effort) throws Exception {
    Map<String, Double> writes = new LinkedHashMap<>();
    Map<String, Double> reads = new LinkedHashMap<>();
    Map<String, Double> deletes = new LinkedHashMap<>();
    for (int kilobytes : KILOBYTES) {
      for (int full : COUNTS) {
        int count = effort.count(full);
        int size = kilobytes * 1000;
        // Each file starts one byte later than the last, so all differ and need no memory.
        Bytes noise = Contents.random(size + count).piece(0);
        List<Bytes> files = IntStream.range(0, count).mapToObj(i -> noise.slice(i, size)).toList();
        int[] checksums = files.stream().mapToInt(Bytes::crc32c).toArray();
        String set = " %d × %d KB".formatted(full, kilobytes);
        writes.put("write" + set, Load.rate(count, file -> store.write(file, files.get(file))));
        reads.put(
            "read" + set,
            Load.rate(
                count,
                number -> {
                  int file = ThreadLocalRandom.current().nextInt(count);
                  verify(store.read(file) == checksums[file], "a file has wrong contents");
                }));
        deletes.put("delete" + set, Load.rate(count, store::delete));
      }
    }
    return ImmutableMap.<String, Double>builder()
        .putAll(writes)
        .putAll(reads)
        .putAll(deletes)
        .buildOrThrow();
  }
}
