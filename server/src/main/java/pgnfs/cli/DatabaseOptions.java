package pgnfs.cli;

import static java.util.Objects.requireNonNull;

import java.nio.file.Path;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import pgnfs.base.UserError;
import pgnfs.db.url.DatabaseAddress;
import pgnfs.embedded.Binaries;
import pgnfs.embedded.EmbeddedDatabase;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParseResult;
import picocli.CommandLine.Spec;

/** The flags by which every command is told its database. */
class DatabaseOptions extends ExternalDatabaseOptions {
  @Spec(Spec.Target.MIXEE)
  private @Nullable CommandSpec command;

  @Option(
      names = "--data-dir",
      paramLabel = "DIR",
      description =
          "Where the embedded database lives, if there is no --database (default: ~/.local/share/pgnfs, for root /var/lib/pgnfs, where only serve makes one).")
  private @Nullable Path directory;

  @Option(
      names = "--postgres-bin",
      paramLabel = "DIR",
      description =
          "The programs for the embedded database, or 'bundled' for those in the jar (default: installed ones, else bundled).")
  private @Nullable String programs;

  /**
   * Makes an embedded database only in a directory that was named. The default one depends on the
   * user, so under sudo a command would otherwise work on a database that no server uses.
   */
  ChosenDatabase open() {
    return directory == null ? openExisting() : openOrCreate();
  }

  /** Starts the embedded database, if that is the one chosen. */
  ChosenDatabase openOrCreate() {
    if (isExternal()) {
      DatabaseAddress address = externalAddress();
      return new ChosenDatabase(address, "the database " + address, Optional.empty());
    }
    // These may be meant for psql alone, so they do not decide where somebody's files go.
    if (directory == null && (System.getenv("PGHOST") != null || passwordFile != null)) {
      System.err.println(
          "pgnfs: Using the embedded database, since PGHOST and --password-file count only with --database postgres://");
    }
    var server = EmbeddedDatabase.open(dataDirectory(), binaries());
    String description = "the embedded database in " + dataDirectory().toAbsolutePath();
    return new ChosenDatabase(server.address(), description, Optional.of(server));
  }

  /** Makes no embedded database, since a check or a backup of a mistyped directory must fail. */
  ChosenDatabase openExisting() {
    if (!isExternal() && EmbeddedDatabase.isMissingIn(dataDirectory())) {
      throw new UserError("There is no embedded database in " + dataDirectory() + advice());
    }
    return openOrCreate();
  }

  private String advice() {
    if (directory != null) {
      return ".";
    }
    return ", this user's default directory: run the command as the user of pgnfs serve"
        + (System.getenv("SUDO_USER") == null ? "" : " (perhaps without sudo)")
        + ", give the server's --data-dir or --database, or start pgnfs serve to make a new one.";
  }

  ChosenDatabase openForBackup() {
    if (isExternal()) {
      throw new UserError(
          "This command is for the embedded database: back up any other with pg_dump or pg_basebackup.");
    }
    return openExisting();
  }

  private boolean isExternal() {
    return url != null && (directory == null || urlOverridesDirectory());
  }

  private Path dataDirectory() {
    return directory == null ? EmbeddedDatabase.defaultDirectory() : directory;
  }

  /**
   * A flag overrides the other's variable. Anything else would be a guess about somebody's data.
   */
  private boolean urlOverridesDirectory() {
    var commandLine = requireNonNull(command).commandLine();
    ParseResult typed = commandLine.getParseResult();
    if (typed.hasMatchedOption("--database") == typed.hasMatchedOption("--data-dir")) {
      throw new ParameterException(commandLine, "Give --database or --data-dir, not both");
    }
    return typed.hasMatchedOption("--database");
  }

  private Binaries binaries() {
    if (programs == null) {
      return Binaries.installedOrBundled();
    }
    return programs.equals("bundled") ? Binaries.bundled() : Binaries.in(Path.of(programs));
  }
}
