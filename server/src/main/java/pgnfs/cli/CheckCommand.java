package pgnfs.cli;

import java.util.List;
import pgnfs.admin.VolumeSummary;
import pgnfs.base.UserError;
import pgnfs.fs.VolumeName;
import pgnfs.maintenance.Checker;
import pgnfs.observe.log.Printable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Looks for damage, whether or not a server is running. It repairs nothing. */
@Command(
    name = "check",
    description = "Verify volumes while they are in use, and name the damaged files.")
final class CheckCommand implements Runnable {
  @Parameters(paramLabel = "VOLUME", description = "The volumes to check (default: all).")
  private List<VolumeName> volumes = List.of();

  @Option(
      names = "--data",
      fallbackValue = "true",
      description = "Also read all contents, those of snapshots too, and verify their checksums.")
  private boolean data;

  @Mixin private final Session session = new Session.Existing();

  @Override
  public void run() {
    List<VolumeName> chosen =
        volumes.isEmpty()
            ? session.catalog().list().stream().map(VolumeSummary::name).toList()
            : volumes;
    var checker = new Checker(session.database(), session.database().clock());
    long problems = chosen.stream().mapToLong(volume -> check(checker, volume)).sum();
    if (problems > 0) {
      throw new UserError(
          "Found " + StatusText.count(problems, "problem") + " in " + session.description() + ".");
    }
    session.report("Found no damage");
  }

  private long check(Checker checker, VolumeName volume) {
    Checker.Summary summary =
        checker.check(
            volume,
            data,
            problem -> {
              String file =
                  problem.path() != null
                      ? ":" + Printable.text(problem.path())
                      : ", inode " + problem.inode();
              System.out.println(volume + file + ": " + problem.description() + ".");
            });
    System.out.printf(
        "%s: checked %s%s, and found %s.%n",
        volume,
        StatusText.count(summary.files(), "file"),
        data ? " and " + StatusText.count(summary.blobs(), "blob") : "",
        StatusText.count(summary.problems(), "problem"));
    return summary.problems();
  }
}
