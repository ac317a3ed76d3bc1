package pgnfs.observe.log;

import static org.assertj.core.api.Assertions.assertThat;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.LoggerContext;
import ch.qos.logback.classic.joran.JoranConfigurator;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.classic.spi.LoggingEvent;
import ch.qos.logback.core.Appender;
import ch.qos.logback.core.joran.spi.JoranException;
import ch.qos.logback.core.spi.FilterReply;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import java.io.IOException;
import java.time.Duration;
import java.time.OffsetDateTime;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import pgnfs.base.Throttle;
import pgnfs.testing.ManualTicker;
import pgnfs.watch.Watched;

/** The formats of the log, and the limit on its rate. */
class LogTest {
  /** A line break, an escape sequence, its 8-bit form, a bidi override and an invisible tag. */
  private static final String HOSTILE = "a\nb\033[2J\u009b\u202e\udb40\udc41é";

  private static final Logger LOG = LoggerFactory.getLogger(LogTest.class);

  @AutoClose private final CapturedLog log = new CapturedLog(LogTest.class);
  private final ManualTicker ticker = new ManualTicker();
  private final Throttle throttle = new Throttle(LOG, ticker);

  @Test
  void textShowsUnsafeCharactersAsEscapesAndKeepsOthers() {
    LOG.warn("Client {}.", HOSTILE);
    assertThat(LogFormat.TEXT.write(log.last()))
        .hasLineCount(1)
        .endsWith(" WARN LogTest: Client a\\x0ab\\x1b[2J\\x9b\\u202e\\udb40\\udc41é.\n");
  }

  @Test
  void lineOfAStackTraceCannotPassForAnEvent() {
    LOG.error("It failed.", new IllegalStateException("x\n2030-01-01 ERROR Forged: \033"));
    List<String> lines = LogFormat.TEXT.write(log.last()).lines().toList();
    assertThat(lines.subList(1, lines.size()))
        .contains("  2030-01-01 ERROR Forged: \\x1b")
        .allMatch(line -> line.startsWith("  "));
  }

  @Test
  void jsonIsOneSafeLineThatKeepsTheTextAndTheFields() {
    LOG.atError().addKeyValue("count", 3).setCause(new IOException(HOSTILE)).log(HOSTILE);
    String line = LogFormat.JSON.write(log.last());
    assertThat(line).matches("[ -~é]*\n");
    JsonObject event = JsonParser.parseString(line).getAsJsonObject();
    assertThat(event.get("message").getAsString()).isEqualTo(HOSTILE);
    assertThat(event.get("level").getAsString()).isEqualTo("ERROR");
    assertThat(event.getAsJsonPrimitive("count").isNumber()).isTrue();
    assertThat(event.get("exception").getAsString()).contains("IOException: " + HOSTILE, "LogTest");
    assertThat(OffsetDateTime.parse(event.get("time").getAsString()).toInstant().toEpochMilli())
        .isEqualTo(log.last().getTimeStamp());
  }

  @Test
  void subjectIsLoggedOnceInAWindowAndTheNextLineCountsTheRest() {
    List.of("a", "a", "a").forEach(this::warn);
    ticker.advance(Throttle.WINDOW);
    List.of("a", "b").forEach(this::warn);
    assertThat(log.messages()).containsExactly("a.", "a. (2 like it were not logged.)", "b.");
  }

  @Test
  void manySubjectsCannotFloodTheLog() {
    IntStream.range(0, 1000).forEach(this::warn);
    assertThat(log.messages()).hasSize(Throttle.SUBJECTS_PER_WINDOW);
  }

  @Test
  void repeatedErrorIsWrittenOnceInAWindowAndHidesNoOther() {
    log.addFilter(new RepeatFilter(ticker));
    for (int second = 0; second <= RepeatFilter.TRACE_WINDOW.toSeconds(); second++) {
      LOG.error("It failed.", new IOException(second == 5 ? "another cause" : "the same cause"));
      ticker.advance(Duration.ofSeconds(1));
    }
    assertThat(log.messages()).hasSize(3);
    assertThat(LogFormat.TEXT.write(log.last()))
        .contains("It failed. (594 like it were not logged.)");
  }

  @Test
  void standardErrorLeavesOutRepeatsButNotOfAReload() throws JoranException {
    var context = new LoggerContext();
    var configurator = new JoranConfigurator();
    configurator.setContext(context);
    configurator.doConfigure(LogTest.class.getResource("/logback.xml"));
    Appender<ILoggingEvent> stderr =
        context.getLogger(Logger.ROOT_LOGGER_NAME).getAppender("stderr");
    Function<String, FilterReply> decide =
        name ->
            stderr.getFilterChainDecision(
                new LoggingEvent("", context.getLogger(name), Level.ERROR, "Again.", null, null));
    assertThat(Stream.of("pgnfs.any", "pgnfs.any").map(decide))
        .containsExactly(FilterReply.NEUTRAL, FilterReply.DENY);
    assertThat(Stream.of(Watched.class.getName(), Watched.class.getName()).map(decide))
        .containsOnly(FilterReply.NEUTRAL);
  }

  private void warn(Object subject) {
    throttle.warn(subject, () -> new Throttle.Warning(subject + ".", Map.of()));
  }
}
