package pgnfs.csi;

import org.slf4j.bridge.SLF4JBridgeHandler;
import pgnfs.cli.HelpOptions;
import pgnfs.cli.PgnfsCommand;
import pgnfs.csi.endpoint.EndpointCommand;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ScopeType;

/** Runs the pgnfs-csi command. */
@Command(
    name = "pgnfs-csi",
    description = "The CSI driver of pgnfs, which makes each of Kubernetes's claims a volume.",
    footer = "%nEach flag is also a variable: --node-id is PGNFS_NODE_ID.",
    versionProvider = PgnfsCommand.Version.class,
    scope = ScopeType.INHERIT,
    sortOptions = false,
    abbreviateSynopsis = true,
    usageHelpWidth = 100)
public final class Main extends HelpOptions {
  private Main() {}

  public static void main(String[] arguments) {
    // gRPC and the JDBC driver log through java.util.logging.
    SLF4JBridgeHandler.removeHandlersForRootLogger();
    SLF4JBridgeHandler.install();
    CommandLine parser =
        new CommandLine(new Main())
            .addSubcommand(new ControllerCommand())
            .addSubcommand(new NodeCommand())
            .addSubcommand(new EndpointCommand())
            .addSubcommand(new KeyCommand());
    System.exit(PgnfsCommand.configure(parser).execute(arguments));
  }
}
