package pgnfs.cli;

import java.time.Duration;
import java.time.temporal.ChronoUnit;
import pgnfs.admin.VolumeAdmin;
import pgnfs.base.Sizes;
import pgnfs.base.UserError;
import pgnfs.fs.VolumeName;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Takes, lists, deletes, restores and schedules snapshots, whether or not a server is running. */
@Command(name = "snapshot", description = "Take, list, delete, restore and schedule snapshots.")
final class SnapshotCommand {
  @Command(description = "Take a snapshot. It appears in every directory as .snapshots/NAME.")
  void create(
      @Parameters(paramLabel = "VOLUME", description = "The volume.") VolumeName volume,
      @Parameters(paramLabel = "NAME", description = "The snapshot's name.") String name,
      @Mixin DatabaseOptions options) {
    Session.with(
        options,
        session -> {
          session.admin(volume).create(name);
          session.report("Took the snapshot " + name + " of " + volume);
        });
  }

  @Command(description = "List a volume's snapshots, oldest first, and its schedules.")
  void list(
      @Parameters(paramLabel = "VOLUME", description = "The volume.") VolumeName volume,
      @Mixin DatabaseOptions options) {
    Session.with(
        options,
        session -> {
          var table = new Table("NAME", "TAKEN", "SIZE", "FILES");
          for (VolumeAdmin.Summary snapshot : session.admin(volume).list()) {
            table.add(
                snapshot.name(),
                snapshot.taken().truncatedTo(ChronoUnit.SECONDS),
                Sizes.format(snapshot.usedBytes()),
                snapshot.usedFiles());
          }
          System.out.print(table);
          session
              .admin(volume)
              .schedules()
              .forEach(each -> System.out.println("Scheduled: " + describe(each) + "."));
        });
  }

  @Command(description = "Delete a snapshot.")
  void delete(
      @Parameters(paramLabel = "VOLUME", description = "The volume.") VolumeName volume,
      @Parameters(paramLabel = "NAME", description = "The snapshot's name.") String name,
      @Mixin DatabaseOptions options) {
    Session.with(
        options,
        session -> {
          session.admin(volume).delete(name);
          session.report("Deleted the snapshot " + name + " of " + volume);
        });
  }

  @Command(description = "Return a volume to a snapshot, having taken one of its present state.")
  void restore(
      @Parameters(paramLabel = "VOLUME", description = "The volume.") VolumeName volume,
      @Parameters(paramLabel = "NAME", description = "The snapshot's name.") String name,
      @Mixin DatabaseOptions options) {
    Session.with(
        options,
        session -> {
          String backup =
              session
                  .admin(volume)
                  .restore(
                      name,
                      () ->
                          System.err.println(
                              "Waiting for open SQL transactions that have written to "
                                  + volume
                                  + "."));
          session.report("Restored " + volume + " to the snapshot " + name);
          System.out.println("What it held before is in the snapshot " + backup + ".");
        });
  }

  @Command(
      description =
          "Have the server take a snapshot in every period. A volume may have several schedules.")
  void schedule(
      @Parameters(paramLabel = "VOLUME", description = "The volume.") VolumeName volume,
      @Option(
              names = "--every",
              required = true,
              paramLabel = "TIME",
              converter = Periods.OrOff.class,
              description = "The period, such as 15m.")
          Duration every,
      @Option(
              names = "--keep",
              required = true,
              paramLabel = "TIME",
              converter = Periods.OrOff.class,
              description =
                  "How long to keep each, such as 1d. 'off' ends the schedule and leaves its snapshots.")
          Duration keep,
      @Mixin DatabaseOptions options) {
    if (every.isZero() || (!keep.isZero() && keep.compareTo(every) < 0)) {
      throw new UserError("--every must be a time, and --keep at least as long, or off.");
    }
    Session.with(
        options,
        session -> {
          if (!keep.isZero()) {
            var schedule = new VolumeAdmin.Schedule(every, keep);
            session.admin(volume).schedule(schedule);
            session.report("Scheduled for " + volume + " " + describe(schedule) + ",");
          } else if (session.admin(volume).unschedule(every)) {
            session.report(
                "Ended the schedule of " + volume + " for every " + Periods.format(every));
          } else {
            throw new UserError(
                "The volume "
                    + volume
                    + " has no schedule for every "
                    + Periods.format(every)
                    + ".");
          }
        });
  }

  private static String describe(VolumeAdmin.Schedule schedule) {
    return "a snapshot every "
        + Periods.format(schedule.every())
        + ", kept for "
        + Periods.format(schedule.keep());
  }
}
