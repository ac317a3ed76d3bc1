package pgnfs.bench.rig;

import com.google.common.collect.ImmutableList;
import com.google.common.net.InetAddresses;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Locale;
import java.util.SplittableRandom;
import java.util.stream.Stream;
import pgnfs.base.Bytes;

/**
 * A generated access log, in the combined format of Apache and nginx. As in a real one, a few
 * visitors, pages and browsers make up most lines, a visitor keeps to one browser and asks for
 * several things in a row, and a page keeps its size. Ids in queries are random.
 */
public final class WebLog {
  private static final int VISITORS = 50_000;
  private static final int PAGES = 20_000;

  /** So many visits are under way at once, and their lines are mixed. */
  private static final int VISITS = 40;

  private static final int LINES_PER_VISIT = 12;
  private static final DateTimeFormatter TIME =
      DateTimeFormatter.ofPattern("dd/MMM/yyyy:HH:mm:ss Z", Locale.US).withZone(ZoneOffset.UTC);
  private static final ImmutableList<String> WORDS =
      ImmutableList.of(
          "garden", "kitchen", "lamp", "oak", "table", "chair", "linen", "blue", "outdoor", "shelf",
          "wool", "rug", "glass", "steel", "small", "classic", "winter", "sale", "guide", "care");
  private static final ImmutableList<String> BROWSERS =
      ImmutableList.of(
          "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/%d.0.0.0 Safari/537.36",
          "Mozilla/5.0 (iPhone; CPU iPhone OS 17_5 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) CriOS/%d.0 Mobile/15E148 Safari/604.1",
          "Mozilla/5.0 (Linux; Android 10; K) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/%d.0.0.0 Mobile Safari/537.36",
          "Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/%d.0.0.0 Safari/537.36",
          "Mozilla/5.0 (X11; Linux x86_64; rv:109.0) Gecko/20100101 Firefox/%d.0");

  private record Visitor(String address, String browser) {}

  private record Page(String path, int size) {}

  private record Visit(Visitor visitor, String referrer) {}

  private final SplittableRandom random = new SplittableRandom(1);
  private final List<Visitor> visitors = Stream.generate(this::newVisitor).limit(VISITORS).toList();
  private final List<Page> pages = Stream.generate(this::newPage).limit(PAGES).toList();
  private final Visit[] visits =
      Stream.generate(this::newVisit).limit(VISITS).toArray(Visit[]::new);
  private Instant now = Instant.parse("2026-03-02T00:00:00Z");

  /** Returns the next lines, up to the one that reaches so many bytes. */
  public Bytes text(int bytes) {
    var text = new StringBuilder();
    while (text.length() < bytes) {
      text.append(nextLine()).append('\n');
    }
    return Bytes.utf8(text.toString());
  }

  /** Returns the next line, in ASCII and without its end. Every log has the same lines. */
  public String nextLine() {
    now = now.plusMillis(random.nextInt(100));
    int slot = random.nextInt(VISITS);
    if (random.nextInt(LINES_PER_VISIT) == 0) {
      visits[slot] = newVisit();
    }
    Visit visit = visits[slot];
    return visit.visitor().address()
        + " - - ["
        + TIME.format(now)
        + "] "
        + request()
        + " \""
        + visit.referrer()
        + "\" \""
        + visit.visitor().browser()
        + "\"";
  }

  private String request() {
    if (random.nextInt(10) == 0) {
      return "\"POST /api/cart?session="
          + Long.toHexString(random.nextLong())
          + " HTTP/1.1\" 200 "
          + random.nextInt(100, 5000);
    }
    Page page = popular(pages);
    int luck = random.nextInt(100);
    String result = luck < 85 ? "200 " + page.size() : luck < 97 ? "304 0" : "404 153";
    return "\"GET " + page.path() + " HTTP/1.1\" " + result;
  }

  private Visit newVisit() {
    return new Visit(
        popular(visitors),
        random.nextInt(5) == 0 ? "-" : "https://shop.example" + popular(pages).path());
  }

  private Visitor newVisitor() {
    return new Visitor(
        InetAddresses.fromInteger(random.nextInt()).getHostAddress(),
        popular(BROWSERS).formatted(random.nextInt(118, 132)));
  }

  private Page newPage() {
    String name = popular(WORDS) + "-" + popular(WORDS);
    String path =
        random.nextBoolean()
            ? "/products/" + popular(WORDS) + "/" + name + "-" + random.nextInt(100_000)
            : "/static/img/" + name + "." + Integer.toHexString(random.nextInt()) + ".webp";
    return new Page(path, random.nextInt(500, 200_000));
  }

  /** Picks by Zipf's law: the nth choice comes about 1/n as often as the first. */
  private <T> T popular(List<T> choices) {
    return choices.get((int) Math.pow(choices.size() + 1, random.nextDouble()) - 1);
  }
}
