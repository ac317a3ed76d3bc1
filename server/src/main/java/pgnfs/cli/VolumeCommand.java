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
import pgnfs.admin.NewVolume;
import pgnfs.admin.ProcessReports;
import pgnfs.admin.VolumeChange;
import pgnfs.admin.VolumeSummary;
import pgnfs.base.Sizes;
import pgnfs.base.UserError;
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

  @Command(description = "Create a volume. A running server serves it at once, as HOST:/NAME.")
  void create(
      @Parameters(paramLabel = "NAME", description = "The volume's name.") VolumeName name,
      @Option(
              names = "--owner",
              paramLabel = "UID:GID",
              defaultValue = "0:0",
              converter = Values.OwnerIds.class,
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
      @Mixin DatabaseOptions options) {
    Session.with(
        options,
        session -> {
          session
              .catalog()
              .create(
                  name,
                  new NewVolume(
                      server != null ? server : ownServer(), owner.uid(), owner.gid(), mode),
                  settings.change(null));
          session.report("Created the volume " + name);
          warnIfUnused(session, server);
        });
  }

  @Command(description = "List the volumes, with the space and the files that each holds.")
  void list(@Mixin DatabaseOptions options) {
    Session.with(
        options,
        session -> {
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
        });
  }

  @Command(description = "Delete a volume and every file in it, after asking.")
  void delete(
      @Parameters(paramLabel = "NAME", description = "The volume's name.") VolumeName name,
      @Option(names = "--yes", fallbackValue = "true", description = "Do not ask.") boolean yes,
      @Mixin DatabaseOptions options) {
    Session.with(
        options,
        session -> {
          String database = session.description();
          VolumeSummary volume =
              session.catalog().list().stream()
                  .filter(candidate -> candidate.name().equals(name))
                  .findFirst()
                  .orElseThrow(
                      () -> new UserError("There is no volume " + name + " in " + database + "."));
          if (!yes && !confirms(volume, database)) {
            throw new UserError("Nothing was deleted: answer yes, or give --yes.");
          }
          session.catalog().delete(name);
          System.out.println("Deleted the volume " + name + " from " + database + ".");
          System.out.println(
              "A running server frees its space in the background; pgnfs vacuum does so now.");
        });
  }

  @Command(description = "Change a volume's settings, also while it is mounted.")
  void set(
      @Parameters(paramLabel = "NAME", description = "The volume's name.") VolumeName name,
      @Option(
              names = "--server",
              paramLabel = "NAME",
              converter = Values.ServerName.class,
              description =
                  "Move it, without copying, to the server with this --name. Its clients must then mount that one.")
          @Nullable String server,
      @Mixin VolumeOptions settings,
      @Mixin DatabaseOptions options) {
    VolumeChange change = settings.change(server);
    if (change.equals(VolumeChange.NONE)) {
      throw new UserError(
          "Nothing to change: give --size, --files, --compression, --dedup, --history, --feed or --server.");
    }
    Session.with(
        options,
        session -> {
          session.admin(name).set(change);
          session.report("Changed the volume " + name);
        });
  }

  @Command(description = "Let a database role read a volume through SQL, or also write to it.")
  void grant(
      @Parameters(paramLabel = "NAME", description = "The volume's name.") VolumeName name,
      @Parameters(paramLabel = "ROLE", description = "The role.") String role,
      @Parameters(paramLabel = RIGHT, description = "The right.") String right,
      @Mixin DatabaseOptions options) {
    boolean writes = isWrite(right);
    Session.with(
        options,
        session -> {
          session.admin(name).grant(role, writes);
          session.report("Granted " + right + " on " + name + " to " + role);
        });
  }

  @Command(description = "Take away a role's right to write, or with 'read' both its rights.")
  void revoke(
      @Parameters(paramLabel = "NAME", description = "The volume's name.") VolumeName name,
      @Parameters(paramLabel = "ROLE", description = "The role.") String role,
      @Parameters(paramLabel = RIGHT, description = "The right.") String right,
      @Mixin DatabaseOptions options) {
    boolean writes = isWrite(right);
    Session.with(
        options,
        session -> {
          if (!session.admin(name).revoke(role, writes)) {
            throw new UserError(
                "The role " + role + " has no grant to " + right + " " + name + ".");
          }
          session.report("Revoked " + right + " on " + name + " from " + role);
        });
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
    return name.isEmpty() ? ServeCommand.DEFAULT_NAME : name;
  }

  private static boolean isWrite(String right) {
    if (!right.matches(RIGHT)) {
      throw new UserError("A right is read or write, not " + right + ".");
    }
    return right.equals("write");
  }
}
