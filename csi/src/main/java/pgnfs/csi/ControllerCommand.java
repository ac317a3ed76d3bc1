package pgnfs.csi;

import java.util.concurrent.Callable;
import pgnfs.cli.ExternalDatabaseOptions;
import pgnfs.cli.Values;
import pgnfs.cli.service.ServiceSettings;
import pgnfs.csi.controller.Backend;
import pgnfs.csi.controller.ControllerService;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** Runs the controller plugin. */
@Command(
    name = "controller",
    description = "Make, grow, clone, snapshot and delete claims' volumes, as the sidecars ask.")
final class ControllerCommand implements Callable<Integer> {
  @Mixin private final ExternalDatabaseOptions database = new ExternalDatabaseOptions();

  @Option(
      names = "--name",
      paramLabel = "NAME",
      converter = Values.ServerName.class,
      description = "The --name of the server that serves them (default: default).")
  private String server = ServiceSettings.DEFAULT_NAME;

  @Mixin private final PluginOptions plugin = new PluginOptions();

  @Override
  public Integer call() throws InterruptedException {
    try (var backend = new Backend(database.externalAddress())) {
      plugin.serve(new ControllerService(backend, server));
    }
    return ExitCode.OK;
  }
}
