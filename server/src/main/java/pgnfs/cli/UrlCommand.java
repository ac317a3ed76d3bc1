package pgnfs.cli;

import org.jspecify.annotations.Nullable;
import pgnfs.embedded.EmbeddedDatabase;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** Prints a URL for psql, and sees to it that a server answers there. */
@Command(
    name = "url",
    description = "Print the database's URL, with its password, for psql and other tools.")
final class UrlCommand implements Runnable {
  enum Part {
    ADDRESS,
    PASSWORD
  }

  @Mixin private final DatabaseOptions databaseOptions = new DatabaseOptions();

  @Option(
      names = "--only",
      paramLabel = "address|password",
      description =
          "Print the URL without its password, or the password alone. Other users can see a command line, but not PGPASSWORD.")
  private @Nullable Part only;

  @Override
  public void run() {
    try (ChosenDatabase chosen = databaseOptions.open()) {
      String url =
          chosen.embedded().map(EmbeddedDatabase::url).orElseGet(chosen.address()::urlWithPassword);
      if (only == Part.PASSWORD) {
        System.out.println(chosen.address().properties().getProperty("password", ""));
      } else {
        // A user and a password have their own colons and at signs escaped.
        System.out.println(only == null ? url : url.replaceFirst("(?<=://)([^:@]*):[^@]*@", "$1@"));
      }
      String notice =
          "The embedded database now runs until the next pgnfs serve ends, or until: kill -INT ";
      chosen
          .embedded()
          .flatMap(EmbeddedDatabase::leaveRunning)
          .ifPresent(pid -> System.err.println(notice + pid));
    }
  }
}
