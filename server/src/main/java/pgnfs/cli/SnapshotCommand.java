package pgnfs.cli;

import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.function.BiConsumer;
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
  static class OneVolume extends DatabaseOptions {
    @Parameters(index = "0", paramLabel = "VOLUME", description = "The volume.")
    @SuppressWarnings("NullAway.Init") // The parser requires it.
    VolumeName volume;

    void run(BiConsumer<Session, VolumeAdmin> action) {
      Session.with(this, session -> action.accept(session, session.admin(volume)));
    }
  }

  static final class OneSnapshot extends OneVolume {
    @Parameters(index = "1", paramLabel = "NAME", description = "The snapshot's name.")
    String name = "";
  }

  @Command(description = "Take a snapshot. It appears in every directory as .snapshots/NAME.")
  void create(@Mixin OneSnapshot target) {
    target.run(
        (session, admin) -> {
          if (!admin.create(target.name)) {
            throw new UserError("A snapshot named " + target.name + " exists already.");
          }
          session.report("Took the snapshot " + target.name + " of " + target.volume);
        });
  }

  @Command(description = "List a volume's snapshots, oldest first, and its schedules.")
  void list(@Mixin OneVolume target) {
    target.run(
        (session, admin) -> {
          var table = new Table("NAME", "TAKEN", "SIZE", "FILES");
          for (VolumeAdmin.Summary snapshot : admin.list()) {
            table.add(
                snapshot.name(),
                snapshot.taken().truncatedTo(ChronoUnit.SECONDS),
                Sizes.format(snapshot.usedBytes()),
                snapshot.usedFiles());
          }
          System.out.print(table);
          admin
              .schedules()
              .forEach(each -> System.out.println("Scheduled: " + describe(each) + "."));
        });
  }

  @Command(description = "Delete a snapshot.")
  void delete(@Mixin OneSnapshot target) {
    target.run(
        (session, admin) -> {
          if (!admin.delete(target.name)) {
            throw new UserError("There is no snapshot named " + target.name + ".");
          }
          session.report("Deleted the snapshot " + target.name + " of " + target.volume);
        });
  }

  @Command(description = "Return a volume to a snapshot, having taken one of its present state.")
  void restore(@Mixin OneSnapshot target) {
    target.run(
        (session, admin) -> {
          String waiting =
              "Waiting for open SQL transactions that have written to " + target.volume + ".";
          String backup = admin.restore(target.name, () -> System.err.println(waiting));
          session.report("Restored " + target.volume + " to the snapshot " + target.name);
          System.out.println("What it held before is in the snapshot " + backup + ".");
        });
  }

  @Command(
      description =
          "Have the server take a snapshot in every period. A volume may have several schedules.")
  void schedule(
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
      @Mixin OneVolume target) {
    if (every.isZero() || (!keep.isZero() && keep.compareTo(every) < 0)) {
      throw new UserError("--every must be a time, and --keep at least as long, or off.");
    }
    target.run(
        (session, admin) -> {
          if (!keep.isZero()) {
            var schedule = new VolumeAdmin.Schedule(every, keep);
            admin.schedule(schedule);
            session.report("Scheduled for " + target.volume + " " + describe(schedule) + ",");
          } else if (admin.unschedule(every)) {
            session.report(
                "Ended the schedule of " + target.volume + " for every " + Periods.format(every));
          } else {
            throw new UserError(
                "The volume %s has no schedule for every %s."
                    .formatted(target.volume, Periods.format(every)));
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
