package pgnfs;

import org.slf4j.bridge.SLF4JBridgeHandler;
import pgnfs.cli.PgnfsCommand;

/** Runs the pgnfs command. */
public final class Main {
  private Main() {}

  public static void main(String[] arguments) {
    // The JDBC driver logs through java.util.logging.
    SLF4JBridgeHandler.removeHandlersForRootLogger();
    SLF4JBridgeHandler.install();
    System.exit(PgnfsCommand.run(arguments));
  }
}
