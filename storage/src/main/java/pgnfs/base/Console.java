package pgnfs.base;

import org.slf4j.LoggerFactory;

/** News for the operator, which the server writes to the standard output at any log level. */
public final class Console {
  /** The logger that the server's logback.xml sends there. */
  public static final String LOGGER = "pgnfs.console";

  private Console() {}

  public static void say(String lines) {
    LoggerFactory.getLogger(LOGGER).info(lines);
  }
}
