package pgnfs.cli;

import com.google.common.base.Strings;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.Charset;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import pgnfs.admin.Catalog;
import pgnfs.admin.Forks;
import pgnfs.admin.NewVolume;
import pgnfs.admin.ProcessReports;
import pgnfs.admin.Right;
import pgnfs.admin.VolumeAdmin;
import pgnfs.admin.VolumeChange;
import pgnfs.admin.VolumeSummary;
import pgnfs.base.Sizes;
import pgnfs.base.UserError;
import pgnfs.cli.service.ServiceSettings;
import pgnfs.fs.VolumeName;
import pgnfs.observe.Json;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Manages volumes, whether or not a server is running. */
@Command(
    name = "volume",
    description = "Create, fork, change, list and delete volumes, and grant them to roles.")
final class VolumeCommand {
  private static final int NAMED_SNAPSHOTS = 20;
  private static final String RIGHT = "read|write|manage";

  static final class TwoNames extends OneVolume {
    @Parameters(index = "1", paramLabel = "NEW", description = "Its new name.")
    @SuppressWarnings("NullAway.Init") // The parser requires it.
    VolumeName newName;
  }

  static final class OneGrant extends OneVolume {
    @Parameters(index = "1", paramLabel = "ROLE", description = "The role.")
    String role = "";

    @Parameters(index = "2", paramLabel = RIGHT, description = "The right.")
    String right = "";

    Right parsed() {
      if (!right.matches(RIGHT)) {
        throw new UserError("A right is read, write or manage, not " + right + ".");
      }
      return Right.valueOf(right.toUpperCase(Locale.ROOT));
    }
  }

  @Command(
      description =
          "Create a volume, empty or as a fork of another. A running server serves it at once, as HOST:/VOLUME.")
  void create(
      @Option(
              names = "--from",
              paramLabel = "VOLUME[@POINT]",
              description =
                  "Start with the files and settings of this volume, as it is now or at a snapshot or an instant. No contents are copied.")
          @Nullable VolumeAtPoint from,
      @Option(
              names = "--owner",
              paramLabel = "UID:GID",
              description = "The owner of its root directory (default: 0:0).")
          Values.@Nullable Owner owner,
      @Option(
              names = "--mode",
              paramLabel = "MODE",
              converter = Values.Mode.class,
              description = "The mode of its root directory (default: 777, so anybody can write).")
          @Nullable Integer mode,
      @Option(
              names = "--server",
              paramLabel = "NAME",
              converter = Values.ServerName.class,
              description =
                  "The --name of the server that serves it (default: PGNFS_NAME, or default).")
          @Nullable String server,
      @Mixin VolumeOptions settings,
      @Mixin OneVolume target) {
    NewVolume usual = NewVolume.openToAll(server != null ? server : ownServer());
    if (from == null) {
      Values.Owner root = owner != null ? owner : new Values.Owner(usual.uid(), usual.gid());
      var volume =
          new NewVolume(usual.server(), root.uid(), root.gid(), mode != null ? mode : usual.mode());
      if (!target.catalog().create(target.volume, volume, settings.change(null))) {
        throw Catalog.taken(target.volume);
      }
      target.report("Created the volume " + target.volume);
    } else if (owner == null && mode == null) {
      fork(target, from, usual.server(), settings.change(null));
    } else {
      throw new UserError(
          "A fork's root has the owner and mode of its origin's, so --from takes no --owner or --mode.");
    }
    warnIfUnused(target, server);
  }

  @Command(description = "List the volumes, with the space and the files that each holds.")
  void list(@Mixin JsonOption json, @Mixin Session session) {
    Catalog catalog = session.catalog();
    List<VolumeDetails> all =
        catalog.list().stream().map(volume -> VolumeDetails.of(catalog, volume)).toList();
    if (json.isSet) {
      JsonArray.print(all);
    } else {
      System.out.print(VolumeDetails.table(all));
    }
  }

  @Command(description = "Show a volume's settings, its space, and how far back its history goes.")
  void show(@Mixin JsonOption json, @Mixin OneVolume target) {
    VolumeDetails volume = VolumeDetails.of(target.catalog(), existing(target));
    if (json.isSet) {
      System.out.println(Json.forPeople(volume));
      return;
    }
    Table facts = volume.facts();
    facts.add("Snapshots:", target.admin().list().size());
    target
        .admin()
        .schedules()
        .forEach(each -> facts.add("Scheduled:", SnapshotCommand.describe(each)));
    System.out.print(facts);
  }

  @Command(
      description =
          "Give a volume another name. Mounts go on if the export rules for that name admit them.")
  void rename(@Mixin TwoNames target) {
    boolean isClaim = existing(target).claim() != null;
    target.catalog().rename(target.volume, target.newName);
    target.report("Renamed the volume " + target.volume + " to " + target.newName);
    if (!isClaim) {
      System.out.println("The export rules for /" + target.newName + " apply to it from now on.");
    }
  }

  @Command(
      description = "Delete a volume with its files and snapshots, after asking. Its forks stay.")
  void delete(
      @Option(names = "--yes", fallbackValue = "true", description = "Do not ask.") boolean yes,
      @Mixin OneVolume target) {
    VolumeSummary volume = existing(target);
    if (!yes && !confirms(volume, target)) {
      throw new UserError("Nothing was deleted: answer yes, or give --yes.");
    }
    if (!target.catalog().delete(target.volume)) {
      throw missing(target);
    }
    System.out.println(
        "Deleted the volume " + target.volume + " from " + target.description() + ".");
    System.out.println(
        "A running server frees its space in the background; pgnfs vacuum does so now.");
  }

  @Command(description = "Change a volume's settings, also while it is mounted.")
  void set(
      @Option(
              names = "--server",
              paramLabel = "NAME",
              converter = Values.ServerName.class,
              description =
                  "Move it, without copying, to the server with this --name. Its clients must then mount that one.")
          @Nullable String server,
      @Mixin VolumeOptions settings,
      @Mixin OneVolume target) {
    VolumeChange change = settings.change(server);
    if (change.equals(VolumeChange.NONE)) {
      throw new UserError(
          "Nothing to change: give --size, --files, --compression, --dedup, --history, --history-size, --feed, --read-only, --atime, --snapshot-dir or --server.");
    }
    target.admin().set(change);
    target.report("Changed the volume " + target.volume);
  }

  @Command(
      description =
          "Let a database role read a volume through SQL, also write to it, or also restore and delete it.")
  void grant(@Mixin OneGrant target) {
    Right right = target.parsed();
    target.admin().grant(target.role, right);
    target.report("Granted %s on %s to %s".formatted(target.right, target.volume, target.role));
  }

  @Command(description = "Take away a role's right, and those that include it.")
  void revoke(@Mixin OneGrant target) {
    Right right = target.parsed();
    if (!target.admin().revoke(target.role, right)) {
      throw new UserError(
          "The role %s has no grant to %s %s.".formatted(target.role, target.right, target.volume));
    }
    target.report("Revoked %s on %s from %s".formatted(target.right, target.volume, target.role));
  }

  private static void fork(
      OneVolume target, VolumeAtPoint from, String server, VolumeChange settings) {
    var source = new Forks.Source(from.volume(), from.point(target));
    var forks = new Forks(target.database(), target.database().clock());
    var text = new AtomicReference<>("Forking " + from.volume());
    var line = new ProgressLine(text::get);
    try (line) {
      Forks.Progress progress =
          (files, total) -> text.set(String.format(Locale.ROOT, "%,d of %,d files", files, total));
      if (!forks.create(target.volume, source, server, settings, progress)) {
        throw Catalog.taken(target.volume);
      }
    }
    String point = source.point();
    target.report(
        "Created the volume %s as a fork of %s%s"
            .formatted(
                target.volume,
                from.volume(),
                point == null ? "" : " at " + OneVolume.describe(point)));
  }

  private static VolumeSummary existing(OneVolume target) {
    return target.catalog().find(target.volume).orElseThrow(() -> missing(target));
  }

  private static UserError missing(OneVolume target) {
    return new UserError(
        "There is no volume " + target.volume + " in " + target.description() + ".");
  }

  /** Names the newest snapshots, and counts the others. */
  private static String andSnapshots(List<VolumeAdmin.Summary> all) {
    if (all.isEmpty()) {
      return "";
    }
    int unnamed = Math.max(0, all.size() - NAMED_SNAPSHOTS);
    return " and its %s (%s%s)"
        .formatted(
            StatusText.count(all.size(), "snapshot"),
            all.stream()
                .skip(unnamed)
                .map(VolumeAdmin.Summary::name)
                .collect(Collectors.joining(", ")),
            unnamed == 0 ? "" : " and " + unnamed + " older");
  }

  private static boolean confirms(VolumeSummary volume, OneVolume target) {
    if (volume.claim() != null) {
      System.err.printf(
          "It is the claim %s. Kubernetes will not learn that it has gone, with its VolumeSnapshots.%n",
          volume.claim());
    }
    System.err.printf(
        "Delete the volume %s, which holds %s,%s from %s for good? [y/N] ",
        volume.name(),
        Sizes.format(volume.usedBytes()),
        andSnapshots(target.admin().list()),
        target.description());
    try {
      String answer =
          new BufferedReader(new InputStreamReader(System.in, Charset.defaultCharset())).readLine();
      if (answer == null) {
        System.err.println();
      }
      return answer != null && answer.strip().matches("(?i)y|yes");
    } catch (IOException e) {
      return false;
    }
  }

  /** A volume may come before its server, so a name that may be mistyped is no error. */
  private static void warnIfUnused(Session session, @Nullable String given) {
    String server = given != null ? given : ownServer();
    List<String> used =
        new ProcessReports(session.database())
            .read(Duration.ZERO).stream().map(ProcessReports.Server::name).toList();
    if (!used.contains(server) && (given != null || !used.isEmpty())) {
      System.err.printf(
          "pgnfs: No server named %s has run on this database%s, so the volume is not served until pgnfs serve --name %1$s starts.%n",
          server, used.isEmpty() ? "" : " (only " + String.join(", ", used) + ")");
    }
  }

  /** In a server's container, a new volume is meant for that server. */
  private static String ownServer() {
    String name = Strings.nullToEmpty(System.getenv("PGNFS_NAME"));
    return name.isEmpty() ? ServiceSettings.DEFAULT_NAME : name;
  }
}
