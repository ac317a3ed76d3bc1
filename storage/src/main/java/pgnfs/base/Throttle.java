package pgnfs.base;

import com.google.common.base.Ticker;
import java.time.Duration;
import java.util.HashSet;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.Marker;
import org.slf4j.MarkerFactory;
import org.slf4j.spi.LoggingEventBuilder;

/**
 * Limits a warning that repeats: each subject is logged once in a window, and only so many subjects
 * are. The next line says how many were left out.
 *
 * <p>The server's {@code RepeatFilter} does this for the whole log, with the text as the subject.
 * Code needs a throttle of its own only for a warning that clients can cause at will, and whose
 * text varies.
 */
public final class Throttle {
  public static final Duration WINDOW = Duration.ofMinutes(1);
  public static final int SUBJECTS_PER_WINDOW = 20;

  /** The field of an event that counts those left out before it. */
  public static final String OMITTED = "omitted";

  /** Marks the events of {@link #warn}, which need no second throttle. */
  public static final Marker PASSED = MarkerFactory.getMarker("throttled");

  /** A sentence, and what it says as fields for the JSON format. */
  public record Warning(String sentence, Map<String, ?> fields) {}

  private final Logger log;
  private final Ticker ticker;
  private final Duration window;

  // Guarded by this.
  private final Set<Object> logged = new HashSet<>();
  private long windowStart;
  private long omitted;

  public Throttle(Logger log, Ticker ticker) {
    this(log, ticker, WINDOW);
  }

  public Throttle(Logger log, Ticker ticker, Duration window) {
    this.log = log;
    this.ticker = ticker;
    this.window = window;
  }

  /** Logs a warning, which is made only if it will be written. */
  public void warn(Object subject, Supplier<Warning> describe) {
    OptionalLong before = admit(subject);
    if (before.isEmpty()) {
      return;
    }
    Warning warning = describe.get();
    LoggingEventBuilder event = log.atWarn().addMarker(PASSED);
    for (Map.Entry<String, ?> field : warning.fields().entrySet()) {
      event = event.addKeyValue(field.getKey(), field.getValue());
    }
    long count = before.getAsLong();
    if (count == 0) {
      event.log(warning.sentence());
    } else {
      event.addKeyValue(OMITTED, count).log(withCount(warning.sentence(), count));
    }
  }

  /** Returns how many were left out since the last, or empty if this one is to be left out. */
  public synchronized OptionalLong admit(Object subject) {
    long now = ticker.read();
    if (logged.isEmpty() || now - windowStart >= window.toNanos()) {
      logged.clear();
      windowStart = now;
    }
    if (logged.size() >= SUBJECTS_PER_WINDOW || !logged.add(subject)) {
      omitted++;
      return OptionalLong.empty();
    }
    long before = omitted;
    omitted = 0;
    return OptionalLong.of(before);
  }

  public static String withCount(String message, Object omitted) {
    return "%s (%s like it were not logged.)".formatted(message, omitted);
  }
}
