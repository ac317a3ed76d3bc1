package pgnfs.cli;

import picocli.CommandLine.Option;
import picocli.CommandLine.ScopeType;

/** The flags of a top command. The parser's standard pair needs interpolation, which is off. */
public class HelpOptions {
  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      scope = ScopeType.INHERIT,
      order = 100,
      description = "Show this help.")
  boolean help;

  @Option(
      names = {"-V", "--version"},
      versionHelp = true,
      scope = ScopeType.INHERIT,
      order = 101,
      description = "Show the version.")
  boolean version;
}
