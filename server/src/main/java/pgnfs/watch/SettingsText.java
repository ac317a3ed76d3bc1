package pgnfs.watch;

import com.google.common.base.Strings;
import java.util.List;
import java.util.Locale;
import java.util.function.BiConsumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import pgnfs.base.UserError;

/** What the parsers of settings share: their lines, and the way in which a mistake is reported. */
public final class SettingsText {
  private static final String BYTE_ORDER_MARK = "\uFEFF";

  /** The characters that editors and web pages put into settings, and that readers miss. */
  private static final Pattern CONFUSABLE =
      Pattern.compile("[\\p{Z}\\p{Cc}\\p{Cf}\\p{Pi}\\p{Pf}\\p{Pd}\\u201A\\u201E\\uFFFD&&[^\\s-]]");

  /** What is wrong in a line, as a clause. {@link #readLines} adds where the line is. */
  public static final class Mistake extends RuntimeException {
    public Mistake(String clause) {
      super(clause, null, false, false);
    }
  }

  private SettingsText() {}

  /**
   * Gives the reader each line, and whether it is the last.
   *
   * @param origin where the text came from, as an error should name it
   * @throws UserError if the reader throws a {@link Mistake}
   */
  public static void readLines(String origin, String text, BiConsumer<String, Boolean> reader) {
    List<String> lines = text.replace(BYTE_ORDER_MARK, "").lines().toList();
    for (int number = 1; number <= lines.size(); number++) {
      try {
        reader.accept(lines.get(number - 1), number == lines.size());
      } catch (Mistake e) {
        throw new UserError("In %s, line %d: %s.".formatted(origin, number, e.getMessage()));
      }
    }
  }

  /** Throws a {@link Mistake} unless the condition holds. Each %s stands for an argument. */
  public static void require(boolean condition, String clause, @Nullable Object... arguments) {
    if (!condition) {
      throw new Mistake(Strings.lenientFormat(clause, arguments));
    }
  }

  /**
   * Names the first confusable character. A comment may hold any, so leave it out.
   *
   * @param text decoded as UTF-8, with U+FFFD in place of other bytes
   */
  public static void refuseConfusables(String text) {
    Matcher found = CONFUSABLE.matcher(text);
    if (found.find()) {
      throw new Mistake(describe(found.group().codePointAt(0)));
    }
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
