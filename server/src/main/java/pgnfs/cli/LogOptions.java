package pgnfs.cli;

import org.slf4j.event.Level;
import pgnfs.log.LogFormat;
import pgnfs.log.Logs;
import picocli.CommandLine.Option;

/** The flags that say what is logged, and how. */
final class LogOptions {
  @Option(
      names = "--log-format",
      paramLabel = "FORMAT",
      converter = Format.class,
      description = "text, or json for one object a line (default: text).")
  private LogFormat format = LogFormat.TEXT;

  @Option(
      names = "--log-level",
      paramLabel = "LEVEL",
      converter = Least.class,
      description = "error, warn, info or debug (default: warn).")
  private Level level = Level.WARN;

  void apply() {
    Logs.configure(format, level);
  }

  static final class Format extends Values.Choice<LogFormat> {
    Format() {
      super(LogFormat.values());
    }
  }

  static final class Least extends Values.Choice<Level> {
    Least() {
      super(new Level[] {Level.ERROR, Level.WARN, Level.INFO, Level.DEBUG});
    }
  }
}
