package pgnfs.cli;

import java.time.InstantSource;
import pgnfs.observe.Status;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

/** Asks only the database, so it works from any machine, and when no server runs. */
@Command(
    name = "status",
    description = "Show who is active, its clients and their rates, the volumes, and maintenance.")
final class StatusCommand implements Runnable {
  @Mixin private final Session session = new Session.Existing();

  @Mixin private final JsonOption json = new JsonOption();

  @Override
  public void run() {
    InstantSource clock = InstantSource.system();
    Status status = Status.read(session.database(), clock);
    System.out.println(
        json.isSet
            ? status.toJson()
            : new StatusText(clock.instant()).of(session.description(), status));
  }
}
