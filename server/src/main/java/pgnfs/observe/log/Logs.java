package pgnfs.observe.log;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.LoggerContext;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The process's log settings. Until they are changed, warnings and errors are written as text. */
public final class Logs {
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
