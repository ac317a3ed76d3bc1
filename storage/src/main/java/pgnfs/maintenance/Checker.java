package pgnfs.maintenance;

import com.google.common.primitives.Longs;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.stream.LongStream;
import pgnfs.db.Database;
import pgnfs.fs.FsException;
import pgnfs.fs.VolumeName;
import pgnfs.model.Inode;
import pgnfs.store.BlobTable;
import pgnfs.store.Pin;
import pgnfs.store.StoredBlob;

/**
 * Verifies one state of a volume while it is in use. It reads a pin in batches, and in memory keeps
 * only a number for each further name of a file that has several.
 */
public record Checker(Database database, InstantSource clock) {
  private static final long BATCH_BYTES = 8 << 20;

  /** How much was looked at, and how many problems were found. */
  public record Summary(long files, long blobs, long problems) {}

  /**
   * Hands each problem to the sink as it is found.
   *
   * @param readsData whether to verify every blob, those of snapshots too
   * @throws UserError if the check could not be finished
   */
  public Summary check(VolumeName volume, boolean readsData, Consumer<CheckQueries.Problem> sink) {
    try (Pin pin = Pin.takeApplied(database, volume, clock)) {
      var queries = new CheckQueries(pin);
      var problems = new AtomicLong();
      Consumer<CheckQueries.Problem> report =
          problem -> {
            pin.requireHeld(); // Without the pin, what looks like damage may be expiry.
            problems.incrementAndGet();
            sink.accept(problem);
          };
      long files = checkTree(pin, queries, report);
      queries.problemsInTail().forEach(report);
      long blobs = readsData ? checkData(pin.blobs(), queries, report) : 0;
      pin.requireHeld();
      return new Summary(files, blobs, problems.get());
    }
  }

  private static long checkTree(
      Pin pin, CheckQueries queries, Consumer<CheckQueries.Problem> report) {
    List<Long> borders = new ArrayList<>(List.of(Long.MIN_VALUE));
    LongStream.Builder others = LongStream.builder();
    for (long after = Long.MIN_VALUE;
        after < Long.MAX_VALUE;
        after = borders.get(borders.size() - 1)) {
      borders.add(queries.rangeAfter(after));
      queries.otherNames(after, borders.get(borders.size() - 1)).forEach(others::add);
    }
    long[] otherNames = others.build().sorted().toArray();
    long bytes = 0;
    long files = 0;
    for (int i = 1, from = 0; i < borders.size(); i++) {
      int to = from;
      while (to < otherNames.length && otherNames[to] <= borders.get(i)) {
        to++;
      }
      queries
          .problems(borders.get(i - 1), borders.get(i), Arrays.copyOfRange(otherNames, from, to))
          .forEach(report);
      CheckQueries.Totals totals = queries.totals(borders.get(i - 1), borders.get(i));
      bytes += totals.bytes();
      files += totals.files();
      from = to;
    }
    if (bytes != pin.usedBytes() || files != pin.usedFiles()) {
      report.accept(
          new CheckQueries.Problem(
              Inode.ROOT,
              "/",
              "the volume counts %d bytes in %d files but has %d in %d"
                  .formatted(pin.usedBytes(), pin.usedFiles(), bytes, files)));
    }
    return files;
  }

  /** A blob that it borrows is read once for each range of files that uses it. */
  private static long checkData(
      BlobTable table, CheckQueries queries, Consumer<CheckQueries.Problem> report) {
    Set<Long> damaged = new LinkedHashSet<>();
    long count = 0;
    for (long after = Long.MIN_VALUE; after < Long.MAX_VALUE; ) {
      long end = queries.rangeAfter(after);
      count += verify(table, queries.borrowed(after, end), damaged);
      after = end;
    }
    long last = queries.lastBlob();
    for (List<CheckQueries.Sized> batch = queries.ownedAfter(Long.MIN_VALUE, last);
        !batch.isEmpty();
        batch = queries.ownedAfter(batch.get(batch.size() - 1).id(), last)) {
      count += verify(table, batch, damaged);
    }
    damaged.forEach(blob -> queries.usersOf(blob).forEach(report));
    return count;
  }

  /** Reads blobs some at a time, and returns how many there were. */
  private static int verify(BlobTable table, List<CheckQueries.Sized> blobs, Set<Long> damaged) {
    List<Long> batch = new ArrayList<>();
    long bytes = 0;
    for (int i = 0; i < blobs.size(); i++) {
      batch.add(blobs.get(i).id());
      bytes += blobs.get(i).length();
      if (bytes >= BATCH_BYTES || i == blobs.size() - 1) {
        if (!areSound(table, batch)) {
          batch.stream().filter(blob -> !areSound(table, List.of(blob))).forEach(damaged::add);
        }
        batch.clear();
        bytes = 0;
      }
    }
    return blobs.size();
  }

  private static boolean areSound(BlobTable table, List<Long> ids) {
    try {
      table.stored(Longs.toArray(ids)).values().forEach(StoredBlob::decode);
      return true;
    } catch (FsException e) {
      return false;
    }
  }
}
