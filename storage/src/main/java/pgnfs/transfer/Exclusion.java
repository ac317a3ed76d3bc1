package pgnfs.transfer;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.base.Ascii;
import com.google.common.base.CharMatcher;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import pgnfs.base.Bytes;

/** A pattern for files that an import leaves alone, with the syntax of rsync's --exclude. */
public final class Exclusion {
  private static final Pattern TOKEN =
      Pattern.compile("(?s)\\*\\*+|\\\\.|\\[[!^]?+\\]?+(?:\\[:[a-z]+:\\]|\\\\.|[^\\]])*+\\]|.");
  private static final Pattern IN_CLASS = Pattern.compile("(?s)\\[:([a-z]+):\\]|\\\\?(.)");

  private final Pattern pattern;
  private final boolean needsDirectory;

  private Exclusion(Pattern pattern, boolean needsDirectory) {
    this.pattern = pattern;
    this.needsDirectory = needsDirectory;
  }

  /**
   * Reads a pattern. One that starts with a slash matches a whole path, and any other its last
   * names.
   *
   * @throws IllegalArgumentException if it is empty, or has a malformed class of characters
   */
  public static Exclusion parse(Bytes given) {
    String text = Pax.text(given);
    // All that is in an excluded directory goes with it.
    String body = text.replaceFirst("/(\\*\\*\\*)?\\z", "");
    checkArgument(!body.isEmpty());
    // As in rsync, a backslash is an ordinary character in a pattern that has no wildcard.
    String regex =
        CharMatcher.anyOf("*?[").matchesNoneOf(body)
            ? Pattern.quote(body)
            : TOKEN
                .matcher(body)
                .results()
                .map(token -> translate(token.group()))
                .collect(Collectors.joining());
    String start = body.startsWith("/") ? "\\A" : body.startsWith("**") ? "" : "/";
    return new Exclusion(
        Pattern.compile(start + regex + "\\z", Pattern.DOTALL), body.length() < text.length());
  }

  boolean matches(TreePath path, boolean isDirectory) {
    return (isDirectory || !needsDirectory) && pattern.matcher(Pax.text(path.bytes())).find();
  }

  private static String translate(String token) {
    return switch (token.charAt(0)) {
      case '*' -> token.length() > 1 ? ".*" : "[^/]*";
      case '?' -> "[^/]";
      case '[' -> translateClass(token);
      default -> literal(token.charAt(token.length() - 1));
    };
  }

  private static String translateClass(String token) {
    checkArgument(token.length() > 2);
    boolean isNegated = "!^".indexOf(token.charAt(1)) >= 0;
    var regex = new StringBuilder(isNegated ? "(?!/)[^" : "(?!/)[");
    Matcher part = IN_CLASS.matcher(token).region(isNegated ? 2 : 1, token.length() - 1);
    while (part.find()) {
      String named = part.group(1);
      if (named != null) {
        regex.append(
            "\\p{%s}"
                .formatted(
                    named.equals("xdigit")
                        ? "XDigit"
                        : Ascii.toUpperCase(named.charAt(0)) + named.substring(1)));
      } else {
        regex.append(part.group().equals("-") ? "-" : literal(part.group(2).charAt(0)));
      }
    }
    return regex + "]";
  }

  private static String literal(char character) {
    return "\\x{%x}".formatted((int) character);
  }
}
