package pgnfs.cli;

import java.util.Locale;
import pgnfs.base.Sizes;
import pgnfs.base.UserError;
import pgnfs.transfer.Report;

/** Tells a person how an import or export is going, all on standard error. */
final class TransferProgress implements AutoCloseable {
  private final Report report = new Report(this::problem);
  private final long started = System.nanoTime();
  private final ProgressLine line = new ProgressLine(this::text);

  Report report() {
    return report;
  }

  String totals() {
    String unit = report.files() == 1 ? "file" : "files";
    return String.format(
        Locale.ROOT, "%,d %s (%s)", report.files(), unit, Sizes.format(report.bytes()));
  }

  /** Fails if anything was not carried over. */
  void requireComplete(String verb) {
    if (report.problems() > 0) {
      throw new UserError(
          "%s %s, but not all was carried over: see the %s above."
              .formatted(
                  verb, totals(), report.problems() == 1 ? "line" : report.problems() + " lines"));
    }
  }

  private String text() {
    double seconds = Math.max(1, (System.nanoTime() - started) / 1e9);
    return totals() + ", " + Sizes.format((long) (report.bytes() / seconds)) + "/s";
  }

  private void problem(String problem) {
    line.println("pgnfs: " + problem);
  }

  @Override
  public void close() {
    line.close();
  }
}
