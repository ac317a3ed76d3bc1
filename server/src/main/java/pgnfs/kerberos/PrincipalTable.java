package pgnfs.kerberos;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.Objects.requireNonNull;

import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import com.google.common.primitives.Longs;
import com.google.common.primitives.UnsignedInts;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import pgnfs.base.Bytes;
import pgnfs.base.UserError;
import pgnfs.fs.Caller;
import pgnfs.watch.ConfusableCharacters;

/** The users of principals, from lines such as {@code alice@EXAMPLE.COM 1000 100,27}. */
record PrincipalTable(Map<String, Caller> users) {
  static final PrincipalTable EMPTY = new PrincipalTable(Map.of());

  private static final Splitter WORDS = Splitter.on(CharMatcher.whitespace()).omitEmptyStrings();
  private static final Pattern COMMENT = Pattern.compile("(^|\\s)#.*", Pattern.DOTALL);
  private static final String BYTE_ORDER_MARK = "\uFEFF";

  /** No file can belong to this id. */
  private static final int NO_ID = -1;

  /** Throws a UserError at the first mistake. */
  static PrincipalTable parse(Path file, Bytes contents) {
    String text = new String(contents.toArray(), StandardCharsets.UTF_8);
    List<String> lines = text.replace(BYTE_ORDER_MARK, "").lines().toList();
    Map<String, Caller> users = new HashMap<>();
    for (int number = 1; number <= lines.size(); number++) {
      try {
        add(COMMENT.matcher(lines.get(number - 1)).replaceAll(""), users);
      } catch (IllegalArgumentException e) {
        throw new UserError("In %s, line %d: %s.".formatted(file, number, e.getMessage()));
      }
    }
    return new PrincipalTable(Map.copyOf(users));
  }

  @Nullable Caller find(String principal) {
    return users.get(principal);
  }

  private static void add(String line, Map<String, Caller> users) {
    Optional<String> oddity = ConfusableCharacters.describe(line);
    if (oddity.isPresent()) {
      throw new IllegalArgumentException(oddity.get());
    }
    List<String> words = WORDS.splitToList(line);
    if (words.isEmpty()) {
      return;
    }
    // A principal with stray punctuation would match no ticket, and leave its user anonymous.
    String principal = words.get(0);
    checkArgument(
        !principal.matches("'.*|.*'|.*\".*"), "the principal is quoted; remove the quotes");
    checkArgument(
        !principal.matches(".*@.*[,;:].*|.*,.*"),
        "\"%s\" has a comma, colon or semicolon; a line has one principal, and spaces between its words",
        principal);
    checkArgument(words.size() == 3, "a line has the form PRINCIPAL UID GID[,GID...]");
    checkArgument(
        principal.matches("[^*]+@[^@*]+"),
        "\"%s\" is not a whole principal, such as alice@EXAMPLE.COM",
        principal);
    List<Integer> groups =
        Splitter.on(',').splitToStream(words.get(2)).map(PrincipalTable::id).toList();
    var user = new Caller(id(words.get(1)), groups.get(0), groups.subList(1, groups.size()));
    checkArgument(users.put(principal, user) == null, "%s is listed twice", principal);
  }

  private static int id(String text) {
    Long id = Longs.tryParse(text);
    checkArgument(
        id != null && id >= 0 && id < UnsignedInts.toLong(NO_ID),
        "\"%s\" is not a number from 0 to 4294967294",
        text);
    return requireNonNull(id).intValue();
  }
}
