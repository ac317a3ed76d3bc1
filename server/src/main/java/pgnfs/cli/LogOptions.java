package pgnfs.cli;

import java.time.Duration;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Option;

/** The flags of a server's log. */
final class LogOptions extends LogSettings {
  @Option(
      names = "--slow-operation",
      paramLabel = "TIME",
      converter = Threshold.class,
      description = "Log operations that take this long, such as 200ms, or off (default: 1s).")
  private Duration slowOperation = Duration.ofSeconds(1);

  /** Returns zero if none is to be logged. */
  Duration slowOperation() {
    return slowOperation;
  }

  static final class Threshold implements ITypeConverter<Duration> {
    private static final Pattern MILLISECONDS = Pattern.compile("(?i)(\\d{1,9}) ?ms");

    @Override
    public Duration convert(String text) {
      Matcher millis = MILLISECONDS.matcher(text.strip());
      return millis.matches()
          ? Duration.ofMillis(Long.parseLong(millis.group(1)))
          : Values.period(text, "200ms or 2s");
    }
  }
}
