package pgnfs.bench.figure;

import com.google.common.xml.XmlEscapers;
import com.google.errorprone.annotations.FormatMethod;
import java.util.List;
import java.util.Locale;

/** A picture with a title and a legend at its top, in pixels from its upper left corner. */
final class Svg {
  static final int WIDTH = 860;

  /** Where the legend ends. */
  static final int TOP = 64;

  static final int MARGIN = 16;

  /** A generous guess, as no font is at hand. */
  static final double LETTER_WIDTH = 6.8;

  static final String INK = "#222222";
  static final String FAINT = "#dddddd";

  /** Okabe and Ito's, which readers who are colour-blind can tell apart. */
  private static final List<String> COLOURS =
      List.of("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#000000");

  private final StringBuilder text = new StringBuilder();
  private double legendEnd = MARGIN;

  Svg(String title, double height) {
    add(
        "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%.0f' viewBox='0 0 %d %.0f'"
            + " role='img' font-family='sans-serif' font-size='12' fill='%s'>",
        WIDTH, height, WIDTH, height, INK);
    add("<title>%s</title>", escape(title));
    // A page with a dark theme would hide the text.
    add("<rect width='%d' height='%.0f' fill='white'/>", WIDTH, height);
    add("<text x='%d' y='24' font-size='14' font-weight='bold'>%s</text>", MARGIN, escape(title));
  }

  static String colour(int series) {
    return COLOURS.get(series % COLOURS.size());
  }

  void explainSeries(List<String> names) {
    for (int series = 0; series < names.size(); series++) {
      dot(legendEnd + 4, TOP - 18, colour(series));
      explain(names.get(series));
    }
  }

  void dot(double x, double y, String colour) {
    add("<circle cx='%.1f' cy='%.1f' r='3.5' fill='%s'/>", x, y, colour);
  }

  void line(double x1, double y1, double x2, double y2, String colour, double width) {
    add(
        "<path d='M%.1f %.1fL%.1f %.1f' stroke='%s' stroke-width='%.1f'/>",
        x1, y1, x2, y2, colour, width);
  }

  void band(double y, double height) {
    add("<rect y='%.1f' width='%d' height='%.1f' fill='#f5f5f5'/>", y, WIDTH, height);
  }

  /** Writes a line whose middle is at the height y, and whose start, middle or end is at x. */
  void write(double x, double y, String anchor, String words) {
    add("<text x='%.1f' y='%.1f' text-anchor='%s'>%s</text>", x, y + 4, anchor, escape(words));
  }

  void writeUpward(double x, double y, String words) {
    add(
        "<text transform='translate(%.1f %.1f) rotate(-90)' text-anchor='middle'>%s</text>",
        x, y, escape(words));
  }

  @Override
  public String toString() {
    return text + "</svg>\n";
  }

  private void explain(String name) {
    write(legendEnd + 13, TOP - 18, "start", name);
    legendEnd += 36 + name.length() * LETTER_WIDTH;
  }

  @FormatMethod
  private void add(String format, Object... values) {
    text.append(String.format(Locale.ROOT, format, values)).append('\n');
  }

  private static String escape(String words) {
    return XmlEscapers.xmlContentEscaper().escape(words);
  }
}
