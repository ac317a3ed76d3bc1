package pgnfs.log;

import com.google.common.base.Ticker;
import java.time.Duration;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.spi.LoggingEventBuilder;

/**
 * Limits a warning that clients can cause at will: each subject is logged once a minute, and only
 * so many subjects are. The next line says how many were left out.
 */
public final class Throttle {
  static final Duration WINDOW = Duration.ofMinutes(1);
  static final int SUBJECTS_PER_WINDOW = 20;

  /** A sentence, and what it says as fields for the JSON format. */
  public record Warning(String sentence, Map<String, ?> fields) {}

  private final Logger log;
  private final Ticker ticker;

  // Guarded by this.
  private final Set<Object> logged = new HashSet<>();
  private long windowStart;
  private long omitted;

  public Throttle(Logger log, Ticker ticker) {
    this.log = log;
    this.ticker = ticker;
  }

  /** Logs a warning, which is made only if it will be written. */
  public void warn(Object subject, Supplier<Warning> describe) {
    long before;
    synchronized (this) {
      if (!admits(subject)) {
        omitted++;
        return;
      }
      before = omitted;
      omitted = 0;
    }
    Warning warning = describe.get();
    LoggingEventBuilder event = log.atWarn();
    for (Map.Entry<String, ?> field : warning.fields().entrySet()) {
      event = event.addKeyValue(field.getKey(), field.getValue());
    }
    if (before == 0) {
      event.log(warning.sentence());
    } else {
      event
          .addKeyValue("omitted", before)
          .log("{} ({} like it were not logged.)", warning.sentence(), before);
    }
  }

  private boolean admits(Object subject) {
    long now = ticker.read();
    if (logged.isEmpty() || now - windowStart >= WINDOW.toNanos()) {
      logged.clear();
      windowStart = now;
    }
    return logged.size() < SUBJECTS_PER_WINDOW && logged.add(subject);
  }
}
