package pgnfs.log;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import java.io.IOException;
import java.time.OffsetDateTime;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import pgnfs.testing.ManualTicker;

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

  private void warn(Object subject) {
    throttle.warn(subject, () -> new Throttle.Warning(subject + ".", Map.of()));
  }
}
