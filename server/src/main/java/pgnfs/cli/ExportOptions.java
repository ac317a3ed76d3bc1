package pgnfs.cli;

import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import pgnfs.base.UserError;
import pgnfs.export.Exports;
import pgnfs.watch.Watched;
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
      byte[] text = Watched.read("exports file", file).toArray();
      sources.add(new Exports.Source(file.toString(), new String(text, StandardCharsets.UTF_8)));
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
}
