package pgnfs.cli;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import pgnfs.base.UserError;
import pgnfs.fs.VolumeName;
import pgnfs.transfer.Exclusion;
import pgnfs.transfer.ImportOptions;
import pgnfs.transfer.Place;
import pgnfs.transfer.Report;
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

  @Option(
      names = "--delete",
      fallbackValue = "true",
      description =
          "Make a mirror: remove what the source does not have, and let files and directories replace each other.")
  private boolean deletes;

  @Option(
      names = "--checksum",
      fallbackValue = "true",
      description =
          "Compare the contents even of files whose size and modification time are as in the volume.")
  private boolean comparesContents;

  @Option(
      names = "--exclude",
      paramLabel = "PATTERN",
      description =
          "Neither copy nor delete what matches this pattern, which is written as for rsync. May be repeated.")
  private List<Exclusion> exclusions = new ArrayList<>();

  @Option(
      names = "--dry-run",
      fallbackValue = "true",
      description = "List what would be done, and change nothing.")
  private boolean isDryRun;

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
          .importFrom(
              from,
              new ImportOptions(
                  userXattrsOnly,
                  deletes,
                  comparesContents,
                  exclusions,
                  isDryRun ? System.out::println : null),
              cleanup::makeRoomFor);
    }
    String verb = isDryRun ? "Would import" : "Imported";
    Report report = progress.report();
    report.remarks().ifPresent(line -> System.err.println("pgnfs: " + line));
    if (report.problems() == 0) {
      session.report(verb + " " + progress.totals() + " into the volume " + name.value());
    }
    if (report.unchanged() + report.deleted() + report.newerReplaced() > 0) {
      System.out.printf(
          Locale.ROOT,
          "Unchanged: %,d. Deleted: %,d. Newer in the volume, and replaced: %,d.%n",
          report.unchanged(),
          report.deleted(),
          report.newerReplaced());
    }
    progress.requireComplete(verb);
  }
}
