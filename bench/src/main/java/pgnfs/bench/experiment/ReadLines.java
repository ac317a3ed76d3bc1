package pgnfs.bench.experiment;

import static com.google.common.base.Verify.verify;

import com.google.common.hash.Hashing;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import pgnfs.base.Bytes;
import pgnfs.bench.figure.Report;
import pgnfs.bench.figure.Samples;
import pgnfs.bench.rig.Effort;
import pgnfs.bench.rig.Handle;
import pgnfs.bench.rig.Mount;
import pgnfs.bench.rig.Rig;
import pgnfs.bench.rig.SqlSession;
import pgnfs.bench.rig.WebLog;

/**
 * {@code pgnfs.read_lines} on a log that is larger than any one value can be in PostgreSQL. The log
 * comes in by NFS, and its lines lie across the borders of blobs.
 */
final class ReadLines implements Experiment {
  private static final String VOLUME = "lines";
  private static final long SIZE = Load.GIB * 5 / 4;

  /** Sums 32 bits of a hash of each line with its number, so order counts too. */
  private static final String CHECKSUM =
      """
      SELECT sum(('x' || left(md5(n || line), 8))::bit(32)::integer)
        FROM pgnfs.read_lines(?, '/access.log') WITH ORDINALITY AS l (line, n)""";

  /** Writes a log, and notes what a reader must find. */
  private static final class Writer {
    private long bytes;
    private long lines;
    private long checksum;

    void write(Mount mount, long size) throws IOException {
      Handle file = mount.create(mount.root(), "access.log");
      var log = new WebLog();
      var pending = new StringBuilder();
      while (bytes < size) {
        while (pending.length() < Mount.TRANSFER && bytes + pending.length() < size) {
          pending.append(note(log.nextLine())).append('\n');
        }
        flush(mount, file, pending);
      }
      flush(mount, file, pending);
    }

    private void flush(Mount mount, Handle file, StringBuilder pending) throws IOException {
      int length = Math.min(pending.length(), Mount.TRANSFER);
      mount.writeStable(file, bytes, Bytes.utf8(pending.substring(0, length)));
      pending.delete(0, length);
      bytes += length;
    }

    @SuppressWarnings("deprecation") // MD5 is the cheapest hash that SQL has too.
    private String note(String line) {
      lines++;
      checksum +=
          Integer.reverseBytes(
              Hashing.md5().hashString(lines + line, StandardCharsets.UTF_8).asInt());
      return line;
    }
  }

  @Override
  public String name() {
    return "read-lines";
  }

  @Override
  public String question() {
    return "Does pgnfs.read_lines give every line of a log of 1.25 GiB, and how fast?";
  }

  @Override
  public void measure(Rig rig, Effort effort, Report report) throws Exception {
    rig.createVolume(VOLUME);
    var written = new Writer();
    try (Mount mount = rig.mount(VOLUME);
        SqlSession sql = rig.sql()) {
      written.write(mount, effort.bytes(SIZE));
      verify(
          sql.number(CHECKSUM, VOLUME) == written.checksum, "the lines differ from those written");
      Samples.Work count =
          () ->
              verify(
                  sql.number("SELECT count(*) FROM pgnfs.read_lines(?, '/access.log')", VOLUME)
                      == written.lines,
                  "the number of lines is wrong");
      report.add(
          "Counting the lines, MiB/s",
          Samples.take(
              effort.repeats(), () -> Load.mebibytes(written.bytes) / Samples.seconds(count)));
    }
    report.note(
        "All %d lines of %d bytes came back, in order and unchanged."
            .formatted(written.lines, written.bytes));
  }
}
