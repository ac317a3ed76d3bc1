package pgnfs.cli;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;
import pgnfs.base.UserError;
import pgnfs.fs.VolumeName;
import pgnfs.transfer.Place;
import pgnfs.transfer.Transfer;
import pgnfs.transfer.TreePath;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Copies a tree into a volume. */
@Command(name = "import", description = "Copy a directory or a tar archive into a volume.")
final class ImportCommand implements Runnable {
  @Parameters(index = "0", paramLabel = "VOLUME", description = "An existing volume.")
  private @Nullable VolumeName volume;

  @Parameters(
      index = "1",
      paramLabel = "SOURCE",
      description = "A directory, a tar file that may be compressed, or - for standard input.")
  private @Nullable Place source;

  @Option(
      names = "--subdir",
      paramLabel = "PATH",
      description = "The directory of the volume to copy into (default: its root).")
  private TreePath directory = TreePath.TOP;

  @Option(
      names = "--user-xattrs-only",
      fallbackValue = "true",
      description =
          "Keep only user.* attributes. ACLs, NFSv4's too, security labels and capabilities are dropped without a report. Modes are still narrowed so that nobody gains by that.")
  private boolean userXattrsOnly;

  @Mixin private final Session session = new Session();

  @Override
  public void run() {
    VolumeName name = requireNonNull(volume);
    Place from = requireNonNull(source);
    if (from.isStream() && ProgressLine.isTerminal(0)) {
      throw new UserError("Standard input is a terminal: pipe a tar archive into it.");
    }
    var cleanup = session.cleanup();
    var progress = new TransferProgress();
    try (progress) {
      new Transfer(session.database(), name, directory, progress.report())
          .importFrom(from, userXattrsOnly, cleanup::makeRoomFor);
    }
    progress.requireComplete("Imported");
    session.report("Imported " + progress.totals() + " into the volume " + name.value());
  }
}
