package pgnfs.cli;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import pgnfs.base.UserError;
import pgnfs.export.Exports;
import picocli.CommandLine.Option;

/** The flags that say which clients are let in. */
final class ExportOptions {
  @Option(
      names = "--exports",
      paramLabel = "FILE",
      description =
          "A file of rules in the syntax of exports(5). With no rule, only this machine is let in.")
  private @Nullable Path file;

  @Option(
      names = "--export",
      paramLabel = "LINE",
      description = "One rule, such as '/data 10.0.0.0/8(rw)'. May be repeated.")
  private List<String> lines = new ArrayList<>();

  boolean hasFile() {
    return file != null;
  }

  boolean hasRules() {
    return file != null || !lines.isEmpty();
  }

  Exports load() {
    if (!hasRules()) {
      return Exports.loopbackOnly();
    }
    List<Exports.Source> sources = new ArrayList<>();
    if (file != null) {
      sources.add(new Exports.Source(file.toString(), read(file)));
    }
    lines.forEach(line -> sources.add(source(line)));
    return Exports.parse(sources);
  }

  private static Exports.Source source(String line) {
    String origin = "--export '" + line.replace('\n', ' ') + "'";
    // Java decodes arguments by the locale, so with LANG=C it cannot tell which character it was.
    if (line.replaceAll("(^|\\s)#.*", "").contains("\uFFFD")) {
      throw new UserError(
          "In %s: a character is not ASCII, such as a no-break space or a curly quote; type the rule again."
              .formatted(origin));
    }
    return new Exports.Source(origin, line);
  }

  private static String read(Path file) {
    try {
      return new String(Files.readAllBytes(file), StandardCharsets.UTF_8);
    } catch (NoSuchFileException e) {
      throw new UserError("The exports file " + file + " does not exist.");
    } catch (IOException e) {
      String reason = e instanceof AccessDeniedException ? "no permission" : e.getMessage();
      throw new UserError("Cannot read the exports file " + file + " (" + reason + ").");
    }
  }
}
