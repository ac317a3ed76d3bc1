package pgnfs.cli;

import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import pgnfs.postgres.SetupException;
import pgnfs.postgres.UserQuery;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Runs SQL, so that the embedded database needs no psql. */
@Command(name = "sql", description = "Run SQL in one transaction, and print its results.")
final class SqlCommand implements Runnable {
  @Parameters(paramLabel = "QUERY", description = "One or more statements.")
  private String query = "";

  @Option(names = "--csv", fallbackValue = "true", description = "Print CSV, with a heading.")
  private boolean csv;

  @Option(names = "--json", fallbackValue = "true", description = "Print a JSON array of objects.")
  private boolean json;

  @Mixin private final DatabaseOptions options = new DatabaseOptions();

  @Override
  public void run() {
    if (csv && json) {
      throw new SetupException("Give --csv or --json, not both.");
    }
    var out = new PrintStream(System.out, false, StandardCharsets.UTF_8);
    UserQuery.Sink sink =
        csv ? ResultFormats.csv(out) : json ? ResultFormats.json(out) : ResultFormats.table(out);
    Session.with(
        options,
        session -> {
          if (UserQuery.run(session.address(), query, sink)) {
            System.err.println("Committed in " + session.description() + ".");
          }
        });
    out.flush();
  }
}
