package pgnfs.cli;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import org.jspecify.annotations.Nullable;
import pgnfs.base.UserError;
import pgnfs.transfer.Place;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

/** Backs up the embedded database, whose bundled programs include no pg_dump or pg_basebackup. */
@Command(
    name = "backup",
    description = "Write a tar archive of the embedded database, while it is in use or not.")
final class BackupCommand implements Runnable {
  @Parameters(
      paramLabel = "TARGET",
      description =
          "A file whose name ends in .tar, .tar.gz, .tar.bz2, .tar.xz or .tar.zst, or - for standard output.")
  private @Nullable Place target;

  @Mixin private final DatabaseOptions options = new DatabaseOptions();

  @Override
  public void run() {
    Place to = requireNonNull(target);
    ExportCommand.checkTarget(to);
    if (!to.takesArchive()) {
      throw new UserError("A backup's name must end in .tar, .tar.gz or the like.");
    }
    try (ChosenDatabase chosen = options.openForBackup()) {
      Runtime.getRuntime().addShutdownHook(new Thread(chosen::close));
      to.write(chosen.embedded().orElseThrow()::backUp);
      if (!to.isStream()) {
        System.err.println("Wrote " + chosen.description() + " to " + to + ".");
      }
    } catch (IOException e) {
      throw to.explain("back up to", e);
    }
  }
}
