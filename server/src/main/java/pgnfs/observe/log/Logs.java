package pgnfs.observe.log;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.LoggerContext;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The process's log settings. Until they are changed, warnings and errors are written as text. */
public final class Logs {
  /** logback.xml sends this logger to the standard output, at any level. */
  private static final Logger CONSOLE = LoggerFactory.getLogger("pgnfs.console");

  private static volatile LogFormat format = LogFormat.TEXT;

  private Logs() {}

  /** Libraries stay at warnings: their debugging output is vast, and may hold a password. */
  public static void configure(LogFormat newFormat, org.slf4j.event.Level least) {
    format = newFormat;
    Thread.setDefaultUncaughtExceptionHandler((thread, failure) -> crash(failure));
    var context = (LoggerContext) LoggerFactory.getILoggerFactory();
    Level level = Level.convertAnSLF4JLevel(least);
    context.getLogger("pgnfs").setLevel(level);
    context
        .getLogger(Logger.ROOT_LOGGER_NAME)
        .setLevel(level.isGreaterOrEqual(Level.WARN) ? level : Level.WARN);
  }

  /** Tells the operator what the server is doing, on the standard output and at any level. */
  public static void say(String lines) {
    switch (format) {
      case TEXT ->
          System.out.println(lines.lines().map(Printable::text).collect(Collectors.joining("\n")));
      case JSON -> lines.lines().map(String::strip).forEach(CONSOLE::info);
    }
  }

  /** Tells why the command fails, on the standard error. */
  public static void fail(String sentence) {
    switch (format) {
      case TEXT -> System.err.println("pgnfs: " + sentence);
      case JSON -> LoggerFactory.getLogger("pgnfs").error(sentence);
    }
  }

  /** Tells of a failure that nothing was ready for, with its stack trace. */
  public static void crash(Throwable failure) {
    LoggerFactory.getLogger("pgnfs").error("Something failed unexpectedly.", failure);
  }

  static LogFormat format() {
    return format;
  }
}
