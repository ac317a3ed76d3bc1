package pgnfs.cli;

import org.jspecify.annotations.Nullable;
import pgnfs.observe.Inquirer;
import picocli.CommandLine.Option;

/** The flags of the commands that ask a running server through its database. */
final class InquiryOptions {
  @Option(
      names = "--server",
      paramLabel = "NAME",
      description = "Ask only this server (default: all that are active).")
  private @Nullable String server;

  Inquirer through(Session session) {
    return new Inquirer(session.database(), server);
  }
}
