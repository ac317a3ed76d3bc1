package pgnfs.kerberos;

import static pgnfs.watch.SettingsText.require;

import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import com.google.common.primitives.Longs;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import pgnfs.base.Bytes;
import pgnfs.fs.Caller;
import pgnfs.watch.SettingsText;

/** The users of principals, from lines such as {@code alice@EXAMPLE.COM 1000 100,27}. */
record PrincipalTable(Map<String, Caller> users) {
  static final PrincipalTable EMPTY = new PrincipalTable(Map.of());

  private static final Splitter WORDS = Splitter.on(CharMatcher.whitespace()).omitEmptyStrings();
  private static final Pattern COMMENT = Pattern.compile("(^|\\s)#.*", Pattern.DOTALL);

  /** Throws a UserError at the first mistake. */
  static PrincipalTable parse(Path file, Bytes contents) {
    String text = new String(contents.toArray(), StandardCharsets.UTF_8);
    Map<String, Caller> users = new HashMap<>();
    SettingsText.readLines(
        file.toString(), text, (line, isLast) -> add(COMMENT.matcher(line).replaceAll(""), users));
    return new PrincipalTable(Map.copyOf(users));
  }

  @Nullable Caller find(String principal) {
    return users.get(principal);
  }

  private static void add(String line, Map<String, Caller> users) {
    SettingsText.refuseConfusables(line);
    List<String> words = WORDS.splitToList(line);
    if (words.isEmpty()) {
      return;
    }
    // A principal with stray punctuation would match no ticket, and leave its user anonymous.
    String principal = words.get(0);
    require(!principal.matches("'.*|.*'|.*\".*"), "the principal is quoted; remove the quotes");
    require(
        !principal.matches(".*@.*[,;:].*|.*,.*"),
        "\"%s\" has a comma, colon or semicolon; a line has one principal, and spaces between its words",
        principal);
    require(words.size() == 3, "a line has the form PRINCIPAL UID GID[,GID...]");
    require(
        principal.matches("[^*]+@[^@*]+"),
        "\"%s\" is not a whole principal, such as alice@EXAMPLE.COM",
        principal);
    List<Integer> groups =
        Splitter.on(',').splitToStream(words.get(2)).map(PrincipalTable::id).toList();
    var user = new Caller(id(words.get(1)), groups.get(0), groups.subList(1, groups.size()));
    require(users.put(principal, user) == null, "%s is listed twice", principal);
  }

  private static int id(String text) {
    // The highest id is left out, because no file can belong to it.
    long id = Objects.requireNonNullElse(Longs.tryParse(text), -1L);
    require(id >= 0 && id < 0xffff_ffffL, "\"%s\" is not a number from 0 to 4294967294", text);
    return (int) id;
  }
}
