package pgnfs.cli;

import org.slf4j.event.Level;
import pgnfs.observe.log.LogFormat;
import pgnfs.observe.log.Logs;
import picocli.CommandLine.Option;

/** The flags that say what is logged, and how. */
public class LogSettings {
  @Option(
      names = "--log-format",
      paramLabel = "FORMAT",
      description = "text, or json for one object a line (default: text).")
  private LogFormat format = LogFormat.TEXT;

  @Option(
      names = "--log-level",
      paramLabel = "LEVEL",
      description = "error, warn, info or debug (default: warn).")
  private Level level = Level.WARN;

  public void apply() {
    Logs.configure(format, level);
  }
}
