package pgnfs.cli;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import pgnfs.base.Daemons;
import pgnfs.base.Sizes;
import pgnfs.base.UserError;
import pgnfs.transfer.Report;

/** Tells a person how an import or export is going, all on standard error. */
final class TransferProgress implements AutoCloseable {
  private static final long REDRAW_MILLIS = 200;
  private static final String ERASE_LINE = "\r\033[K";

  private final boolean onTerminal = isTerminal(2);
  private final Report report = new Report(this::problem);
  private final ScheduledExecutorService timer =
      Executors.newSingleThreadScheduledExecutor(Daemons.named("progress"));
  private final long started = System.nanoTime();

  private final Future<?> drawing =
      timer.scheduleAtFixedRate(this::draw, 0, REDRAW_MILLIS, TimeUnit.MILLISECONDS);

  /** Java's console stands for input and output together, and either may be a pipe here. */
  @SuppressWarnings("SystemConsoleNull") // Java 17 has no better test where there is no /proc.
  static boolean isTerminal(int descriptor) {
    try {
      return Files.readSymbolicLink(Path.of("/proc/self/fd/" + descriptor))
          .toString()
          .matches("/dev/(pts/.*|tty.*|console)");
    } catch (IOException e) {
      return System.console() != null;
    }
  }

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

  private synchronized void draw() {
    if (onTerminal && !timer.isShutdown()) {
      double seconds = Math.max(1, (System.nanoTime() - started) / 1e9);
      System.err.print(
          ERASE_LINE + totals() + ", " + Sizes.format((long) (report.bytes() / seconds)) + "/s");
    }
  }

  private synchronized void problem(String line) {
    System.err.println((onTerminal ? ERASE_LINE : "") + "pgnfs: " + line);
  }

  @Override
  public synchronized void close() {
    drawing.cancel(false);
    timer.shutdown();
    if (onTerminal) {
      System.err.print(ERASE_LINE);
    }
  }
}
