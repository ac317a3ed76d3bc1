package pgnfs.cli;

import java.time.Duration;
import java.time.temporal.ChronoUnit;
import org.jspecify.annotations.Nullable;
import pgnfs.admin.VolumeAdmin;
import pgnfs.base.Sizes;
import pgnfs.base.UserError;
import pgnfs.transfer.TreePath;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Takes, lists, deletes, restores and schedules snapshots, whether or not a server is running. */
@Command(name = "snapshot", description = "Take, list, delete, restore and schedule snapshots.")
final class SnapshotCommand {
  static final class OneSnapshot extends OneVolume {
    @Parameters(index = "1", paramLabel = "NAME", description = "The snapshot's name.")
    String name = "";
  }

  static final class OnePoint extends OneVolume {
    @Parameters(
        index = "1",
        paramLabel = "POINT",
        description = "Where to return to: " + POINT + ".")
    String typed = "";
  }

  @Command(description = "Take a snapshot. It appears in every directory as .snapshots/NAME.")
  void create(
      @Option(
              names = "--at",
              paramLabel = "INSTANT",
              description =
                  "Take it of an instant in the volume's history, such as '2026-12-25 10:00' or '10m ago'.")
          @Nullable String at,
      @Mixin OneSnapshot target) {
    String point = at == null ? null : target.point(at.startsWith("@") ? at : "@" + at);
    if (!target.admin().create(target.name, point)) {
      throw new UserError("A snapshot named " + target.name + " exists already.");
    }
    target.report(
        "Took the snapshot "
            + target.name
            + " of "
            + target.volume
            + (point == null ? "" : " as of " + OneVolume.describe(point)));
  }

  @Command(description = "List a volume's snapshots, oldest first, and its schedules.")
  void list(@Mixin JsonOption json, @Mixin OneVolume target) {
    if (json.isSet) {
      JsonArray.print(target.admin().list());
      return;
    }
    var table = new Table("NAME", "TAKEN", "SIZE", "FILES");
    for (VolumeAdmin.Summary snapshot : target.admin().list()) {
      table.add(
          snapshot.name(),
          snapshot.taken().truncatedTo(ChronoUnit.SECONDS),
          Sizes.format(snapshot.usedBytes()),
          snapshot.usedFiles());
    }
    System.out.print(table);
    for (VolumeAdmin.Schedule schedule : target.admin().schedules()) {
      System.out.println("Scheduled: " + describe(schedule) + ".");
    }
  }

  @Command(description = "Delete a snapshot.")
  void delete(@Mixin OneSnapshot target) {
    if (!target.admin().delete(target.name)) {
      throw new UserError("There is no snapshot named " + target.name + ".");
    }
    target.report("Deleted the snapshot " + target.name + " of " + target.volume);
  }

  @Command(
      description =
          "Return a volume, or one path in it, to a snapshot or an instant, having taken a snapshot of its present state.")
  void restore(
      @Option(
              names = "--path",
              paramLabel = "PATH",
              defaultValue = "/",
              description =
                  "The file or directory to return, which may have been deleted (default: all).")
          TreePath path,
      @Mixin OnePoint target) {
    String waiting =
        "Waiting for open SQL transactions that have written to " + target.volume + ".";
    String point = target.point(target.typed);
    String backup = target.admin().restore(point, path.bytes(), () -> System.err.println(waiting));
    String what = path.isTop() ? target.volume.value() : target.volume + ":" + path.bytes();
    target.report("Restored " + what + " to " + OneVolume.describe(point));
    System.out.println("What it held before is in the snapshot " + backup + ".");
  }

  @Command(
      description =
          "Have the server take a snapshot in every period. A volume may have several schedules.")
  void schedule(
      @Option(
              names = "--every",
              required = true,
              paramLabel = "TIME",
              description = "The period, such as 15m.")
          Duration every,
      @Option(
              names = "--keep",
              required = true,
              paramLabel = "TIME",
              description =
                  "How long to keep each, such as 1d. 'off' ends the schedule and leaves its snapshots.")
          Duration keep,
      @Mixin OneVolume target) {
    if (every.isZero() || (!keep.isZero() && keep.compareTo(every) < 0)) {
      throw new UserError("--every must be a time, and --keep at least as long, or off.");
    }
    if (!keep.isZero()) {
      var schedule = new VolumeAdmin.Schedule(every, keep);
      target.admin().schedule(schedule);
      target.report("Scheduled for " + target.volume + " " + describe(schedule) + ",");
    } else if (target.admin().unschedule(every)) {
      target.report(
          "Ended the schedule of " + target.volume + " for every " + Periods.format(every));
    } else {
      throw new UserError(
          "The volume %s has no schedule for every %s."
              .formatted(target.volume, Periods.format(every)));
    }
  }

  static String describe(VolumeAdmin.Schedule schedule) {
    return "a snapshot every %s, kept for %s"
        .formatted(Periods.format(schedule.every()), Periods.format(schedule.keep()));
  }
}
