package pgnfs.cli;

import com.google.common.base.Strings;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.Charset;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import org.jspecify.annotations.Nullable;
import pgnfs.admin.Catalog;
import pgnfs.admin.NewVolume;
import pgnfs.admin.ProcessReports;
import pgnfs.admin.VolumeAdmin;
import pgnfs.admin.VolumeChange;
import pgnfs.admin.VolumeSummary;
import pgnfs.base.Sizes;
import pgnfs.base.UserError;
import pgnfs.cli.service.ServiceSettings;
import pgnfs.fs.VolumeName;
import pgnfs.store.Space;
import pgnfs.store.VolumePolicy;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Manages volumes, whether or not a server is running. */
@Command(
    name = "volume",
    description = "Create, change, list and delete volumes, and grant them to roles.")
final class VolumeCommand {
  private static final String RIGHT = "read|write";

  static class OneVolume extends Session {
    @Parameters(index = "0", paramLabel = "NAME", description = "The volume's name.")
    @SuppressWarnings("NullAway.Init") // The parser requires it.
    VolumeName name;

    VolumeAdmin admin() {
      return new VolumeAdmin(database(), name, database().clock());
    }
  }

  static final class OneGrant extends OneVolume {
    @Parameters(index = "1", paramLabel = "ROLE", description = "The role.")
    String role = "";

    @Parameters(index = "2", paramLabel = RIGHT, description = "The right.")
    String right = "";

    boolean isWrite() {
      if (!right.matches(RIGHT)) {
        throw new UserError("A right is read or write, not " + right + ".");
      }
      return right.equals("write");
    }
  }

  @Command(description = "Create a volume. A running server serves it at once, as HOST:/NAME.")
  void create(
      @Option(
              names = "--owner",
              paramLabel = "UID:GID",
              defaultValue = "0:0",
              description = "The owner of its root directory (default: 0:0).")
          Values.Owner owner,
      @Option(
              names = "--mode",
              paramLabel = "MODE",
              defaultValue = "777",
              converter = Values.Mode.class,
              description = "The mode of its root directory (default: 777, so anybody can write).")
          int mode,
      @Option(
              names = "--server",
              paramLabel = "NAME",
              converter = Values.ServerName.class,
              description =
                  "The --name of the server that serves it (default: PGNFS_NAME, or default).")
          @Nullable String server,
      @Mixin VolumeOptions settings,
      @Mixin OneVolume target) {
    var volume =
        new NewVolume(server != null ? server : ownServer(), owner.uid(), owner.gid(), mode);
    if (!target.catalog().create(target.name, volume, settings.change(null))) {
      throw Catalog.taken(target.name);
    }
    target.report("Created the volume " + target.name);
    warnIfUnused(target, server);
  }

  @Command(description = "List the volumes, with the space and the files that each holds.")
  void list(@Mixin Session session) {
    var table =
        new Table(
            "NAME",
            "SERVER",
            "USED",
            "SIZE",
            "FILES",
            "STORED",
            "SNAPSHOTS",
            "COMPRESSION",
            "CREATED");
    for (VolumeSummary volume : session.catalog().list()) {
      VolumePolicy policy = volume.policy();
      Space space = session.catalog().measure(volume.name()).orElse(volume.space());
      table.add(
          volume.name(),
          volume.server(),
          Sizes.format(volume.usedBytes()),
          policy.maxBytes() == 0 ? "-" : Sizes.format(policy.maxBytes()),
          volume.usedFiles() + (policy.maxFiles() == 0 ? "" : "/" + policy.maxFiles()),
          Sizes.format(space.stored()),
          Sizes.format(space.held()),
          policy.compression() + (policy.dedup() ? "+dedup" : ""),
          volume.created().truncatedTo(ChronoUnit.SECONDS));
    }
    System.out.print(table);
  }

  @Command(description = "Delete a volume and every file in it, after asking.")
  void delete(
      @Option(names = "--yes", fallbackValue = "true", description = "Do not ask.") boolean yes,
      @Mixin OneVolume target) {
    String database = target.description();
    String missing = "There is no volume " + target.name + " in " + database + ".";
    VolumeSummary volume =
        target.catalog().find(target.name).orElseThrow(() -> new UserError(missing));
    if (!yes && !confirms(volume, database)) {
      throw new UserError("Nothing was deleted: answer yes, or give --yes.");
    }
    if (!target.catalog().delete(target.name)) {
      throw new UserError(missing);
    }
    System.out.println("Deleted the volume " + target.name + " from " + database + ".");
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
          "Nothing to change: give --size, --files, --compression, --dedup, --history, --feed or --server.");
    }
    target.admin().set(change);
    target.report("Changed the volume " + target.name);
  }

  @Command(description = "Let a database role read a volume through SQL, or also write to it.")
  void grant(@Mixin OneGrant target) {
    boolean writes = target.isWrite();
    target.admin().grant(target.role, writes);
    target.report("Granted %s on %s to %s".formatted(target.right, target.name, target.role));
  }

  @Command(description = "Take away a role's right to write, or with 'read' both its rights.")
  void revoke(@Mixin OneGrant target) {
    boolean writes = target.isWrite();
    if (!target.admin().revoke(target.role, writes)) {
      throw new UserError(
          "The role %s has no grant to %s %s.".formatted(target.role, target.right, target.name));
    }
    target.report("Revoked %s on %s from %s".formatted(target.right, target.name, target.role));
  }

  private static boolean confirms(VolumeSummary volume, String database) {
    System.err.printf(
        "Delete the volume %s, which holds %s, from %s for good? [y/N] ",
        volume.name(), Sizes.format(volume.usedBytes()), database);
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
