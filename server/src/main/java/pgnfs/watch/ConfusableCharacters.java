package pgnfs.watch;

import java.util.Locale;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/** Names the characters that editors and web pages put into settings, and that readers miss. */
public final class ConfusableCharacters {
  private static final Pattern ODD =
      Pattern.compile("[\\p{Z}\\p{Cc}\\p{Cf}\\p{Pi}\\p{Pf}\\p{Pd}\\u201A\\u201E\\uFFFD&&[^\\s-]]");

  private ConfusableCharacters() {}

  /**
   * Returns a clause about the first such character. A comment may hold any, so leave it out.
   *
   * @param text decoded as UTF-8, with U+FFFD in place of other bytes
   */
  public static Optional<String> describe(String text) {
    return ODD.matcher(text)
        .results()
        .findFirst()
        .map(MatchResult::group)
        .map(found -> describe(found.codePointAt(0)));
  }

  private static String describe(int character) {
    // UTF-16 has a zero byte beside each ASCII letter.
    if (character == 0 || character == 0xFFFD) {
      return "the text is not UTF-8; save it as that, and not as UTF-16 or in a code page";
    }
    String named =
        "U+%04X, %s".formatted(character, Character.getName(character).toLowerCase(Locale.ROOT));
    return switch (Character.getType(character)) {
      case Character.SPACE_SEPARATOR ->
          "there is a special space (" + named + "); type a plain one";
      case Character.DASH_PUNCTUATION -> "there is a dash (" + named + "); type a plain hyphen";
      case Character.INITIAL_QUOTE_PUNCTUATION,
          Character.FINAL_QUOTE_PUNCTUATION,
          Character.START_PUNCTUATION ->
          "there is a curly quote (" + named + "); remove the quotes";
      default -> "there is an invisible character (" + named + "); remove it";
    };
  }
}
