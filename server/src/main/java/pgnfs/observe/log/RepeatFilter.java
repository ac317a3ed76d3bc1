package pgnfs.observe.log;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.classic.spi.IThrowableProxy;
import ch.qos.logback.classic.spi.LoggingEvent;
import ch.qos.logback.core.filter.Filter;
import ch.qos.logback.core.spi.FilterReply;
import com.google.common.base.Ticker;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.LoggerFactory;
import org.slf4j.event.KeyValuePair;
import pgnfs.base.Throttle;

/**
 * Passes every warning and error of the process through a {@link Throttle}, so that no code can
 * flood the log. logback.xml names it.
 */
public final class RepeatFilter extends Filter<ILoggingEvent> {
  /** For an event with a stack trace, which is some kilobytes long. */
  static final Duration TRACE_WINDOW = Duration.ofMinutes(10);

  /** Each has a throttle of its own, so that a flood from one cannot hide another's first error. */
  private record Source(String logger, boolean hasTrace) {}

  private final Ticker ticker;
  private final Map<Source, Throttle> throttles = new ConcurrentHashMap<>();
  private final Set<String> exempt = ConcurrentHashMap.newKeySet();

  public RepeatFilter() {
    this(Ticker.systemTicker());
  }

  RepeatFilter(Ticker ticker) {
    this.ticker = ticker;
  }

  /** Lets all of a logger's events pass. */
  public void addExempt(String logger) {
    exempt.add(logger);
  }

  @Override
  public FilterReply decide(ILoggingEvent event) {
    if (!event.getLevel().isGreaterOrEqual(Level.WARN)
        || exempt.contains(event.getLoggerName())
        || hasPassed(event)) {
      return FilterReply.NEUTRAL;
    }
    IThrowableProxy cause = event.getThrowableProxy();
    List<String> subject =
        cause == null
            ? Arrays.asList(event.getFormattedMessage())
            : Arrays.asList(event.getFormattedMessage(), cause.getClassName(), cause.getMessage());
    OptionalLong omitted =
        throttles
            .computeIfAbsent(new Source(event.getLoggerName(), cause != null), this::newThrottle)
            .admit(subject);
    if (omitted.orElse(0) > 0 && event instanceof LoggingEvent open) {
      open.addKeyValuePair(new KeyValuePair(Throttle.OMITTED, omitted.getAsLong()));
    }
    return omitted.isPresent() ? FilterReply.NEUTRAL : FilterReply.DENY;
  }

  /** Returns an event's message, with how many were left out before it. */
  static String messageOf(ILoggingEvent event) {
    String message = String.valueOf(event.getFormattedMessage());
    return event.getKeyValuePairs() == null || hasPassed(event)
        ? message
        : event.getKeyValuePairs().stream()
            .filter(field -> field.key.equals(Throttle.OMITTED))
            .map(field -> Throttle.withCount(message, field.value))
            .findFirst()
            .orElse(message);
  }

  private static boolean hasPassed(ILoggingEvent event) {
    return event.getMarkerList() != null && event.getMarkerList().contains(Throttle.PASSED);
  }

  private Throttle newThrottle(Source source) {
    return new Throttle(
        LoggerFactory.getLogger(source.logger()),
        ticker,
        source.hasTrace() ? TRACE_WINDOW : Throttle.WINDOW);
  }
}
