package pgnfs.observe.log;

import java.util.function.IntFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * Makes text that a client may have chosen safe to show: it cannot move, hide or reorder others.
 */
public final class Printable {
  /** Controls, invisible formatting (the bidi overrides are), line breaks and half surrogates. */
  private static final Pattern UNSAFE = Pattern.compile("[\\p{Cc}\\p{Cf}\\p{Zl}\\p{Zp}\\p{Cs}]");

  private Printable() {}

  /** Writes each unsafe character as an escape, such as {@code \x1b}. */
  public static String text(String text) {
    return replace(text, unit -> (unit < 0x100 ? "\\x%02x" : "\\u%04x").formatted(unit));
  }

  /**
   * Returns JSON of the same meaning with no unsafe character in it. JSON's own rules let all but
   * the first 32 stand, so a line feed that is left is one between values.
   */
  public static String json(String json) {
    return replace(json, unit -> unit == '\n' ? "\n" : "\\u%04x".formatted(unit));
  }

  private static String replace(String text, IntFunction<String> escape) {
    return UNSAFE
        .matcher(text)
        .replaceAll(
            found ->
                Matcher.quoteReplacement(
                    found.group().chars().mapToObj(escape).collect(Collectors.joining())));
  }
}
