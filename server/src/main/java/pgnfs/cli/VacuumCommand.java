package pgnfs.cli;

import pgnfs.base.UserError;
import pgnfs.maintenance.Cleanup;
import pgnfs.observe.log.Printable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

/** Runs all maintenance now, whether or not a server is running. */
@Command(
    name = "vacuum",
    description =
        "Free unused space, merge fragmented files and run VACUUM now. A server does this by itself.")
final class VacuumCommand implements Runnable {
  @Mixin private final Session session = new Session.Existing();

  @Override
  public void run() {
    session.catalog().requireWritable();
    Cleanup.Report report = session.cleanup().run();
    report.describe().forEach(line -> System.out.println(Printable.text(line)));
    if (!report.failures().isEmpty()) {
      throw new UserError("Not all maintenance was done.");
    }
  }
}
