package pgnfs.cli;

import java.io.IOException;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import pgnfs.base.UserError;
import pgnfs.db.UserQuery;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Runs SQL, so that the embedded database needs no psql. */
@Command(name = "sql", description = "Run SQL in one transaction, and print its results.")
final class SqlCommand implements Runnable {
  @Parameters(
      paramLabel = "QUERY",
      description = "One or more statements, or - to read them from standard input.")
  private String query = "";

  @Option(names = "--csv", fallbackValue = "true", description = "Print CSV, with a heading.")
  private boolean csv;

  @Option(names = "--json", fallbackValue = "true", description = "Print a JSON array of objects.")
  private boolean json;

  @Mixin private final Session session = new Session();

  @Override
  public void run() {
    if (csv && json) {
      throw new UserError("Give --csv or --json, not both.");
    }
    String statements = statements();
    var out = new PrintStream(System.out, false, StandardCharsets.UTF_8);
    UserQuery.Sink sink =
        csv ? ResultFormats.csv(out) : json ? ResultFormats.json(out) : ResultFormats.table(out);
    try {
      if (UserQuery.run(session.address(), statements, sink, System.err::println)) {
        System.err.println("Committed in " + session.description() + ".");
      }
    } finally {
      out.flush();
    }
  }

  private String statements() {
    if (query.matches("--\\S*")) {
      throw new UserError("Expected a query, not the unknown flag " + query + ".");
    }
    try {
      return query.equals("-")
          ? new String(System.in.readAllBytes(), StandardCharsets.UTF_8)
              .replaceFirst("^\\x{FEFF}", "")
          : query;
    } catch (IOException e) {
      throw new UserError("Cannot read the query (" + e.getMessage() + ").");
    }
  }
}
