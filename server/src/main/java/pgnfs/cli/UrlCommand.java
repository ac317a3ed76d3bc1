package pgnfs.cli;

import pgnfs.embedded.EmbeddedDatabase;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

/** Prints a URL for psql, and sees to it that a server answers there. */
@Command(
    name = "url",
    description = "Print the database's URL, with its password, for psql and other tools.")
final class UrlCommand implements Runnable {
  @Mixin private final DatabaseOptions databaseOptions = new DatabaseOptions();

  @Override
  public void run() {
    try (ChosenDatabase chosen = databaseOptions.open()) {
      System.out.println(
          chosen
              .embedded()
              .map(EmbeddedDatabase::url)
              .orElseGet(chosen.address()::urlWithPassword));
      chosen
          .embedded()
          .flatMap(EmbeddedDatabase::leaveRunning)
          .ifPresent(
              pid ->
                  System.err.println(
                      "The embedded database now runs until the next pgnfs serve ends, or until: kill -INT "
                          + pid));
    }
  }
}
