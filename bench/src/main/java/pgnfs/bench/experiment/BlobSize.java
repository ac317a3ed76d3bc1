package pgnfs.bench.experiment;

import static com.google.common.base.Verify.verify;

import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.IntStream;
import pgnfs.base.Bytes;
import pgnfs.bench.figure.Chart;
import pgnfs.bench.figure.Grid;
import pgnfs.bench.figure.Report;
import pgnfs.bench.layout.Blobs;
import pgnfs.bench.layout.Scratch;
import pgnfs.bench.rig.Contents;
import pgnfs.bench.rig.Effort;
import pgnfs.bench.rig.Rig;

/**
 * Writes and reads of each size, on {@link Blobs} of each largest size. Each write is a commit. The
 * reads are at random, in a file whose blobs are all as large as they may be.
 */
final class BlobSize implements Experiment {
  private static final int WRITES = 128;
  private static final int READS = 256;
  private static final int FILE_MEBIBYTES = 16;
  private static final List<Size> SIZES =
      IntStream.of(4, 16, 64, 256, 1024).mapToObj(kib -> new Size(kib * Load.KIB)).toList();

  private record Size(int bytes) {
    @Override
    public String toString() {
      return bytes < Load.MIB ? bytes / Load.KIB + " KiB" : bytes / Load.MIB + " MiB";
    }
  }

  @Override
  public String name() {
    return "blob-size";
  }

  @Override
  public String question() {
    return "Which largest blob suits which size of write and read, from 4 KiB to 1 MiB?";
  }

  /** The work is PostgreSQL's, and needs no warming up. */
  @Override
  public Effort effort() {
    return new Effort(1, 3, 0);
  }

  @Override
  public void measure(Rig rig, Effort effort, Report report) throws Exception {
    Bytes noise = Contents.random(Load.MIB).piece(0);
    Grid grid =
        effort.compare(
            SIZES,
            largest -> {
              try (var scratch = new Scratch(rig.lab().address())) {
                var blobs = new Blobs(scratch, largest.bytes());
                Map<String, Double> figures = write(blobs, noise, effort);
                figures.putAll(read(blobs, noise, effort));
                return figures;
              }
            });
    Chart chart = Chart.lines("MiB/s", grid.columns());
    report.add(
        grid.part("write")
            .table("Writing, in MiB/s, by the largest blob", "Size of a write", chart));
    report.add(
        grid.part("read").table("Reading, in MiB/s, by the largest blob", "Size of a read", chart));
  }

  private static Map<String, Double> write(Blobs blobs, Bytes noise, Effort effort)
      throws Exception {
    Map<String, Double> figures = new LinkedHashMap<>();
    for (Size size : SIZES) {
      int file = size.bytes();
      int count =
          Math.min(effort.count(WRITES), effort.count(FILE_MEBIBYTES) * Load.MIB / size.bytes());
      Bytes data = noise.slice(0, size.bytes());
      double rate = Load.rate(count, i -> blobs.append(file, (long) i * data.length(), data));
      verify(
          blobs.read(file) == Bytes.concat(Collections.nCopies(count, data)).crc32c(),
          "a file has wrong contents");
      figures.put("write" + size, rate * Load.mebibytes(size.bytes()));
    }
    return figures;
  }

  /** Reads the file that the writes of 1 MiB have made. */
  private static Map<String, Double> read(Blobs blobs, Bytes noise, Effort effort)
      throws Exception {
    int length = Math.min(effort.count(WRITES), effort.count(FILE_MEBIBYTES)) * Load.MIB;
    Map<String, Double> figures = new LinkedHashMap<>();
    for (Size size : SIZES) {
      int bytes = size.bytes();
      double rate =
          Load.rate(
              effort.count(READS),
              number -> {
                int from = ThreadLocalRandom.current().nextInt(length / bytes) * bytes;
                verify(
                    blobs
                        .read(Load.MIB, from, from + bytes)
                        .equals(noise.slice(from % Load.MIB, bytes)),
                    "a read gave wrong bytes");
              });
      figures.put("read" + size, rate * Load.mebibytes(bytes));
    }
    return figures;
  }
}
