package pgnfs.cli;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;
import pgnfs.base.UserError;
import pgnfs.db.Database;
import pgnfs.transfer.Place;
import pgnfs.transfer.Transfer;
import pgnfs.transfer.TreePath;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/**
 * Copies a tree out of a volume. Standard output may be the archive, so nothing else goes there.
 */
@Command(
    name = "export",
    description = "Copy a volume, as it is at one moment, to a directory or a tar archive.")
final class ExportCommand implements Runnable {
  @Parameters(
      index = "0",
      paramLabel = "VOLUME[@POINT]",
      description = "A volume as it is now, or at a snapshot or an instant.")
  private @Nullable VolumeAtPoint version;

  @Parameters(
      index = "1",
      paramLabel = "TARGET",
      description =
          "A directory, a file whose name ends in .tar, .tar.gz, .tar.bz2, .tar.xz or .tar.zst, or - for standard output.")
  private @Nullable Place target;

  @Option(
      names = "--subdir",
      paramLabel = "PATH",
      description = "The directory of the volume to copy (default: its root).")
  private TreePath directory = TreePath.TOP;

  @Option(
      names = "--no-same-owner",
      fallbackValue = "true",
      description =
          "In a directory, let the files belong to you. Only root can keep their owners. What only a file's group could do is not given to yours.")
  private boolean ownedByCaller;

  @Mixin private final Session session = new Session.Existing();

  /** Refuses to write an archive onto a terminal. */
  static void checkTarget(Place target) {
    if (target.isStream() && ProgressLine.isTerminal(1)) {
      throw new UserError("Standard output is a terminal: redirect it, or name a .tar file.");
    }
  }

  @Override
  public void run() {
    VolumeAtPoint from = requireNonNull(version);
    Place to = requireNonNull(target);
    checkTarget(to);
    Database database = session.database();
    String point = from.point(session);
    var progress = new TransferProgress();
    try (progress) {
      new Transfer(database, from.volume(), directory, progress.report())
          .exportTo(to, point, !ownedByCaller);
    }
    progress.requireComplete("Exported");
    if (!to.isStream()) {
      System.err.println("Exported " + progress.totals() + " to " + to + ".");
    }
  }
}
