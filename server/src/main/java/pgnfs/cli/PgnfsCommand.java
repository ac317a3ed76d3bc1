package pgnfs.cli;

import com.google.common.collect.Iterables;
import java.util.List;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import pgnfs.base.UserError;
import pgnfs.observe.Identity;
import pgnfs.observe.log.Logs;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExecutionException;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.IVersionProvider;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParseResult;
import picocli.CommandLine.RunLast;
import picocli.CommandLine.ScopeType;

/** The top command. It turns each failure into one sentence and an exit status. */
@Command(
    name = "pgnfs",
    description = "An NFS server that keeps whole file systems in PostgreSQL.",
    footer = "%nEach flag is also a variable: --data-dir is PGNFS_DATA_DIR.",
    versionProvider = PgnfsCommand.Version.class,
    scope = ScopeType.INHERIT,
    sortOptions = false,
    abbreviateSynopsis = true,
    usageHelpWidth = 100)
public final class PgnfsCommand extends HelpOptions {
  private static final Pattern PASSWORD_KEYWORD = Pattern.compile("(?i)password\\s*(=|$)");

  private PgnfsCommand() {}

  /** Runs a command line and returns its exit status. */
  public static int run(String... arguments) {
    var shutdown = new Shutdown();
    int status = ExitCode.SOFTWARE;
    try {
      status = parser(shutdown, arguments).execute(arguments);
      return status;
    } finally {
      shutdown.finished(status);
    }
  }

  /**
   * To read all commands' annotations is a fifth of a short run, so one that is named comes alone.
   */
  private static CommandLine parser(Shutdown shutdown, String... arguments) {
    List<Object> all =
        List.of(
            new ServeCommand(shutdown),
            new StatusCommand(),
            new TopCommand(),
            new ListingCommand.Locks(),
            new ListingCommand.Opens(),
            new EvictCommand(),
            new VolumeCommand(),
            new SnapshotCommand(),
            new DiffCommand(),
            new VersionsCommand(),
            new ImportCommand(),
            new ExportCommand(),
            new ReplicateCommand(),
            new BackupCommand(),
            new SqlCommand(),
            new VacuumCommand(),
            new CheckCommand(),
            new DistributeCommand(),
            new UrlCommand());
    String first = arguments.length == 0 ? "" : arguments[0];
    List<Object> named =
        all.stream()
            .filter(each -> each.getClass().getAnnotation(Command.class).name().equals(first))
            .toList();
    var parser = new CommandLine(new PgnfsCommand());
    for (Object each : named.isEmpty() ? all : named) {
      // A query may start with a comment.
      parser.addSubcommand(
          new CommandLine(each).setUnmatchedOptionsArePositionalParams(each instanceof SqlCommand));
    }
    return configure(parser);
  }

  /** Gives a program's commands the variables, the values and the reports of failure of pgnfs. */
  public static CommandLine configure(CommandLine parser) {
    return Values.register(parser)
        // Values are taken as typed: a password may hold a $, and an export may start with an @.
        .setInterpolateVariables(false)
        .setExpandAtFiles(false)
        .setDefaultValueProvider(new Variables(System.getenv()))
        .registerConverter(UrlCommand.Part.class, Values.choice(UrlCommand.Part.values()))
        .setExecutionStrategy(PgnfsCommand::execute)
        .setParameterExceptionHandler(PgnfsCommand::misused)
        .setExecutionExceptionHandler(
            (failure, command, parsed) -> {
              if (failure instanceof UserError) {
                Logs.fail(String.valueOf(failure.getMessage()));
              } else {
                Logs.crash(failure);
              }
              return ExitCode.SOFTWARE;
            });
  }

  private static int execute(ParseResult parsed) {
    CommandLine command = Objects.requireNonNull(Iterables.getLast(parsed.asCommandLineList()));
    Session session =
        command.getCommandSpec().mixins().values().stream()
            .map(CommandSpec::userObject)
            .filter(Session.class::isInstance)
            .map(Session.class::cast)
            .findAny()
            .orElseGet(Session::new);
    try {
      return new RunLast().execute(parsed);
    } catch (ExecutionException e) {
      Throwable failure = Objects.requireNonNullElse(e.getCause(), e);
      throw new ExecutionException(command, e.getMessage(), session.explain(failure));
    } finally {
      session.close();
    }
  }

  private static int misused(ParameterException mistake, String[] arguments) {
    CommandLine command = mistake.getCommandLine();
    if (arguments.length == 0) {
      command.usage(command.getErr());
      return ExitCode.USAGE;
    }
    String message = withoutPasswords(String.valueOf(mistake.getMessage()), arguments);
    command
        .getErr()
        .printf("pgnfs: %s (see %s --help).%n", message, command.getCommandSpec().qualifiedName());
    return ExitCode.USAGE;
  }

  /**
   * The parser quotes what it does not understand. That may be a URL, or a connection string that
   * the shell has cut into words, of which any after the keyword may belong to the password.
   */
  private static String withoutPasswords(String mistake, String[] arguments) {
    String message = mistake;
    boolean followsKeyword = false;
    for (String argument : arguments) {
      int scheme = argument.indexOf("://");
      Matcher keyword = PASSWORD_KEYWORD.matcher(argument);
      if (scheme >= 0) {
        message = message.replace(argument.substring(scheme), "://...");
      } else if (keyword.find()) {
        message = message.replace(argument.substring(keyword.start()), "password=...");
        followsKeyword = true;
      } else if (followsKeyword && !argument.startsWith("--")) {
        message = message.replace("'" + argument + "'", "'...'");
      }
    }
    return message;
  }

  /** Answers {@code --version}. */
  public static final class Version implements IVersionProvider {
    @Override
    public String[] getVersion() {
      return new String[] {"pgnfs " + Identity.versionOfJar()};
    }
  }
}
