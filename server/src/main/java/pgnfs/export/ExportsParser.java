package pgnfs.export;

import static pgnfs.watch.SettingsText.require;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import pgnfs.fs.VolumeName;
import pgnfs.watch.SettingsText;
import pgnfs.watch.SettingsText.Mistake;

/** Reads the syntax of exports(5). */
final class ExportsParser {
  /** A comment, a backslash that continues the line, a word, or a quote without its partner. */
  private static final Pattern TOKEN =
      Pattern.compile(
          "(?<comment>#.*)|(?<continued>\\\\\\s*$)"
              + "|(?<word>(?:\"[^\"]*\"|[^\\s\"\\\\]|\\\\(?!\\s*$))++)|\"",
          Pattern.DOTALL);

  /** The end of one client, with or without options, and then a comma or a semicolon. */
  private static final Pattern LIST = Pattern.compile("[^()]*(?:\\([^()]*\\))?[,;]");

  private static final Pattern CLIENT = Pattern.compile("([^()]*)(?:\\(([^()]*)\\))?");

  private final List<Rule> rules = new ArrayList<>();

  // The entry that is being read, which may span lines.
  private @Nullable String path;
  private ExportPath scope = ExportPath.EVERY_VOLUME;
  private Options defaults = Options.DEFAULTS;
  private boolean hasClient;

  private ExportsParser() {}

  static List<Rule> parse(List<Exports.Source> sources) {
    var parser = new ExportsParser();
    sources.forEach(parser::read);
    return parser.rules;
  }

  private void read(Exports.Source source) {
    SettingsText.readLines(
        source.origin(),
        source.text(),
        (line, isLast) -> {
          if (!readLine(line) || isLast) {
            endEntry();
          }
        });
  }

  /** Returns whether the entry goes on in the next line. */
  private boolean readLine(String line) {
    Matcher token = TOKEN.matcher(line);
    while (token.find() && token.group("comment") == null) {
      if (token.group("continued") != null) {
        return true;
      }
      require(token.group("word") != null, "a quote is not closed");
      readWord(token.group("word").replace("\"", ""));
    }
    return false;
  }

  private void readWord(String word) {
    SettingsText.refuseConfusables(word);
    require(!word.startsWith("'"), "single quotes are for the shell; remove them");
    if (path == null) {
      scope = scopeOf(word);
      path = word;
    } else if (word.startsWith("-")) {
      defaults = new OptionsParser(defaults).read(word.substring(1));
    } else {
      readClient(word);
    }
  }

  private void readClient(String word) {
    require(
        !LIST.matcher(word).lookingAt(),
        "\"%s\" has a comma or a semicolon after a client; put spaces between clients, and give each its options, as in 10.0.0.1(rw) 10.0.0.2(rw)",
        word);
    Matcher parts = CLIENT.matcher(word);
    require(
        parts.matches(),
        "\"%s\" is not of the form CLIENT(OPTION,OPTION), which has no spaces",
        word);
    require(
        !parts.group(1).isEmpty(),
        "\"%s\" has no client, so it would apply to everybody; remove the space before it, or write *%s",
        word,
        word);
    Options options =
        new OptionsParser(defaults).read(Objects.requireNonNullElse(parts.group(2), ""));
    var rule = new Rule(scope, Clients.parse(parts.group(1)), options);
    for (Rule earlier : rules) {
      if (earlier.hides(rule)) {
        throw new Mistake(
            "the rule for %s would never apply, because one for %s comes before it"
                .formatted(rule.clients(), earlier.clients()));
      }
    }
    rules.add(rule);
    hasClient = true;
  }

  private void endEntry() {
    require(
        path == null || hasClient, "%s has no client; add an IP address, a network, or *", path);
    path = null;
    defaults = Options.DEFAULTS;
    hasClient = false;
  }

  private static ExportPath scopeOf(String path) {
    if (path.equals(ExportPath.EVERY_VOLUME.text()) || path.equals(ExportPath.KEYS.text())) {
      return new ExportPath(path);
    }
    String name = path.replaceAll("^/|/$", "");
    require(
        path.startsWith("/") && VolumeName.isValid(name),
        "\"%s\" is neither / nor /VOLUME, and a rule covers whole volumes only",
        path);
    return ExportPath.of(new VolumeName(name));
  }
}
