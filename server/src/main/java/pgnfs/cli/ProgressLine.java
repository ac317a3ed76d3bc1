package pgnfs.cli;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import pgnfs.base.Daemons;

/**
 * A line on standard error that is kept up to date if that is a terminal, and erased at the end.
 */
final class ProgressLine implements AutoCloseable {
  private static final long REDRAW_MILLIS = 200;
  private static final String ERASE_LINE = "\r\033[K";

  private final boolean onTerminal = isTerminal(2);
  private final ScheduledExecutorService timer =
      Executors.newSingleThreadScheduledExecutor(Daemons.named("progress"));
  private final Future<?> drawing;

  ProgressLine(Supplier<String> text) {
    drawing = timer.scheduleAtFixedRate(() -> draw(text), 0, REDRAW_MILLIS, TimeUnit.MILLISECONDS);
  }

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

  /** Prints a line that stays. */
  synchronized void println(String line) {
    System.err.println((onTerminal ? ERASE_LINE : "") + line);
  }

  @Override
  public synchronized void close() {
    drawing.cancel(false);
    timer.shutdown();
    if (onTerminal) {
      System.err.print(ERASE_LINE);
    }
  }

  private synchronized void draw(Supplier<String> text) {
    if (onTerminal && !timer.isShutdown()) {
      System.err.print(ERASE_LINE + text.get());
    }
  }
}
