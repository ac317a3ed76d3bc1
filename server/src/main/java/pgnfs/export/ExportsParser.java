package pgnfs.export;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static pgnfs.watch.SettingsText.require;

import com.google.common.base.Splitter;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import pgnfs.base.Bytes;
import pgnfs.fs.FsException;
import pgnfs.fs.Name;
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

  private static final Pattern OCTAL = Pattern.compile("\\\\([0-3][0-7]{2})");

  /** The longest that MOUNT can carry. */
  private static final int MAX_PATH_BYTES = 1024;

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
    require(
        !(options.isRoot() && scope.equals(ExportPath.KEYS)),
        "fsid=0 is for a path, not for @keys");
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
        path == null || hasClient,
        "%s has no client; add an IP address, a network, a host name, or *",
        path);
    path = null;
    defaults = Options.DEFAULTS;
    hasClient = false;
  }

  private static ExportPath scopeOf(String path) {
    if (path.equals(ExportPath.KEYS.text())) {
      return ExportPath.KEYS;
    }
    // One character for each byte, so that an octal escape can stand for any.
    String bytes =
        OCTAL
            .matcher(new String(path.getBytes(UTF_8), ISO_8859_1))
            .replaceAll(
                code ->
                    Matcher.quoteReplacement(
                        Character.toString(Integer.parseInt(code.group(1), 8))));
    List<String> parts =
        Splitter.on('/')
            .omitEmptyStrings()
            .splitToStream(bytes)
            .filter(part -> !part.equals("."))
            .toList();
    require(
        path.startsWith("/") && (parts.isEmpty() || VolumeName.isValid(parts.get(0))),
        "\"%s\" is neither / nor /VOLUME, nor a directory below that",
        path);
    require(bytes.length() <= MAX_PATH_BYTES, "a path has at most %s bytes", MAX_PATH_BYTES);
    try {
      return new ExportPath(
          parts.stream().map(part -> new Name(Bytes.wrap(part.getBytes(ISO_8859_1)))).toList());
    } catch (FsException e) {
      throw new Mistake("\"" + path + "\" has .. or a name that no directory can have");
    }
  }
}
