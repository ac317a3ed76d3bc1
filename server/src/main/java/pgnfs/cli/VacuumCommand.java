package pgnfs.cli;

import java.time.InstantSource;
import pgnfs.log.Printable;
import pgnfs.maintenance.Cleanup;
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
    Session.with(
        options,
        session ->
            new Cleanup(session.database(), InstantSource.system())
                .run()
                .describe()
                .forEach(line -> System.out.println(Printable.text(line))));
  }
}
