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
  @Mixin private final DatabaseOptions options = new DatabaseOptions();

  @Override
  public void run() {
    Session.withExisting(
        options,
        session -> {
          session.catalog().requireWritable();
          Cleanup.Report report = new Cleanup(session.database(), session.database().clock()).run();
          report.describe().forEach(line -> System.out.println(Printable.text(line)));
          if (!report.failures().isEmpty()) {
            throw new UserError("Not all maintenance was done.");
          }
        });
  }
}
