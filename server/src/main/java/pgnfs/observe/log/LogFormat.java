package pgnfs.observe.log;

import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.classic.spi.ThrowableProxyUtil;
import com.google.gson.JsonObject;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.stream.Collectors;
import org.slf4j.event.KeyValuePair;
import pgnfs.base.Console;

/** How an event is written. In neither format can what it quotes pass for another event. */
public enum LogFormat {
  /** One line, and an indented stack trace if there is one. */
  TEXT,
  /** One object on one line. */
  JSON;

  private static final DateTimeFormatter TIME =
      DateTimeFormatter.ofPattern("yyyy-MM-dd'T'HH:mm:ss.SSSXXX", Locale.ROOT)
          .withZone(ZoneId.systemDefault());

  String write(ILoggingEvent event) {
    String message = RepeatFilter.messageOf(event);
    if (!event.getLoggerName().equals(Console.LOGGER)) {
      return this == TEXT ? text(event, message) : json(event, message);
    }
    // Console lines are our own. As text they have no prefix, and as JSON each is an event.
    return message
        .lines()
        .map(line -> this == TEXT ? Printable.text(line) + "\n" : json(event, line.strip()))
        .collect(Collectors.joining());
  }

  private static String text(ILoggingEvent event, String message) {
    String logger = event.getLoggerName().substring(event.getLoggerName().lastIndexOf('.') + 1);
    String head = TIME.format(event.getInstant()) + " " + event.getLevel() + " " + logger;
    var text = new StringBuilder(head + ": " + Printable.text(message) + "\n");
    ThrowableProxyUtil.asString(event.getThrowableProxy())
        .lines()
        .forEach(line -> text.append("  " + Printable.text(line.replace("\t", "  "))).append('\n'));
    return text.toString();
  }

  private static String json(ILoggingEvent event, String message) {
    var object = new JsonObject();
    object.addProperty("time", TIME.format(event.getInstant()));
    object.addProperty("level", event.getLevel().toString());
    object.addProperty("logger", event.getLoggerName());
    object.addProperty("thread", event.getThreadName());
    object.addProperty("message", message);
    List<KeyValuePair> fields = Objects.requireNonNullElse(event.getKeyValuePairs(), List.of());
    for (KeyValuePair field : fields) {
      if (field.value instanceof Number number) {
        object.addProperty(field.key, number);
      } else {
        object.addProperty(field.key, String.valueOf(field.value));
      }
    }
    if (event.getThrowableProxy() != null) {
      object.addProperty("exception", ThrowableProxyUtil.asString(event.getThrowableProxy()));
    }
    return Printable.json(object.toString()) + "\n";
  }
}
