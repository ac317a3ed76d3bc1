package pgnfs.cli;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.Charset;
import java.time.InstantSource;
import java.time.temporal.ChronoUnit;
import java.util.function.BiConsumer;
import pgnfs.fs.VolumeName;
import pgnfs.postgres.Catalog;
import pgnfs.postgres.Database;
import pgnfs.postgres.NewVolume;
import pgnfs.postgres.SetupException;
import pgnfs.postgres.VolumeSummary;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Creates, lists and deletes volumes, whether or not a server is running. */
@Command(name = "volume", description = "Create, list and delete volumes.")
final class VolumeCommand {
  private static final int POOL_SIZE = 2;

  @Command(description = "Create a volume. A running server serves it at once, as HOST:/NAME.")
  void create(
      @Parameters(paramLabel = "NAME", description = "The volume's name.") VolumeName name,
      @Option(
              names = "--owner",
              paramLabel = "UID:GID",
              defaultValue = "0:0",
              converter = Values.OwnerIds.class,
              description = "The owner of its root directory (default: 0:0).")
          Values.Owner owner,
      @Option(
              names = "--mode",
              paramLabel = "MODE",
              defaultValue = "1777",
              converter = Values.Mode.class,
              description = "The mode of its root directory (default: 1777, so anybody can write).")
          int mode,
      @Option(
              names = "--server",
              paramLabel = "NAME",
              defaultValue = ServeCommand.DEFAULT_NAME,
              converter = Values.ServerName.class,
              description = "The --name of the server that serves it (default: default).")
          String server,
      @Mixin DatabaseOptions options) {
    withCatalog(
        options,
        (catalog, database) -> {
          catalog.create(name, new NewVolume(server, owner.uid(), owner.gid(), mode));
          System.out.println("Created the volume " + name + " in " + database + ".");
        });
  }

  @Command(description = "List the volumes, with the space and the files that each holds.")
  void list(@Mixin DatabaseOptions options) {
    withCatalog(
        options,
        (catalog, database) -> {
          var table = new Table("NAME", "SERVER", "USED", "FILES", "CREATED");
          for (VolumeSummary volume : catalog.list()) {
            table.add(
                volume.name(),
                volume.server(),
                Values.formatSize(volume.usedBytes()),
                volume.usedFiles(),
                volume.created().truncatedTo(ChronoUnit.SECONDS));
          }
          System.out.print(table);
        });
  }

  @Command(description = "Delete a volume and every file in it, after asking.")
  void delete(
      @Parameters(paramLabel = "NAME", description = "The volume's name.") VolumeName name,
      @Option(names = "--yes", fallbackValue = "true", description = "Do not ask.") boolean yes,
      @Mixin DatabaseOptions options) {
    withCatalog(
        options,
        (catalog, database) -> {
          VolumeSummary volume =
              catalog.list().stream()
                  .filter(candidate -> candidate.name().equals(name))
                  .findFirst()
                  .orElseThrow(
                      () ->
                          new SetupException(
                              "There is no volume " + name + " in " + database + "."));
          if (!yes && !confirms(volume, database)) {
            throw new SetupException("Nothing was deleted: answer yes, or give --yes.");
          }
          catalog.delete(name);
          System.out.println("Deleted the volume " + name + " from " + database + ".");
        });
  }

  private static boolean confirms(VolumeSummary volume, String database) {
    System.err.printf(
        "Delete the volume %s, which holds %s, from %s for good? [y/N] ",
        volume.name(), Values.formatSize(volume.usedBytes()), database);
    try {
      String answer =
          new BufferedReader(new InputStreamReader(System.in, Charset.defaultCharset())).readLine();
      if (answer == null) {
        System.err.println();
      }
      return answer != null && answer.strip().matches("(?i)y|yes");
    } catch (IOException e) {
      return false;
    }
  }

  /** Runs an action, which also gets the database's description. */
  private static void withCatalog(DatabaseOptions options, BiConsumer<Catalog, String> action) {
    try (ChosenDatabase chosen = options.open()) {
      // Ctrl-C, at the question for instance, should not leave the embedded database running.
      Runtime.getRuntime().addShutdownHook(new Thread(chosen::close));
      try (Database database = Database.open(chosen.address(), POOL_SIZE)) {
        action.accept(new Catalog(database, InstantSource.system()), chosen.description());
      }
    }
  }
}
