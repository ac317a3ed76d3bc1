package pgnfs.cli;

import picocli.CommandLine.Option;

/** The flag of every command that lists. */
final class JsonOption {
  @Option(names = "--json", fallbackValue = "true", description = "Print JSON.")
  boolean isSet;
}
