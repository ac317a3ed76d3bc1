package pgnfs.transfer;

import com.google.common.collect.LinkedListMultimap;
import com.google.common.collect.ListMultimap;
import com.google.common.primitives.Longs;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import pgnfs.base.Bytes;

/**
 * The records of a POSIX extended header. Commons Compress decodes them as UTF-8, which would ruin
 * other names and binary attributes. Here, as everywhere in a tar header, a char stands for a byte.
 */
final class Pax {
  static final String XATTR_PREFIX = "SCHILY.xattr.";

  private static final Pattern START = Pattern.compile("([0-9]{1,9}) ([^=]+)=");
  private static final Pattern TIME = Pattern.compile("-?[0-9]{1,16}+(?![0-9])(\\.[0-9]{0,30})?");

  private final ListMultimap<String, String> records = LinkedListMultimap.create();

  static String text(Bytes bytes) {
    return new String(bytes.toArray(), StandardCharsets.ISO_8859_1);
  }

  static Bytes bytes(String text) {
    return Bytes.wrap(text.getBytes(StandardCharsets.ISO_8859_1));
  }

  /** Adds the records of a header, which override those that are there. */
  void read(Bytes header) throws IOException {
    String text = text(header);
    Matcher start = START.matcher(text);
    for (int at = 0; at < text.length() && text.charAt(at) != 0; ) {
      int end =
          start.region(at, text.length()).lookingAt() ? at + Integer.parseInt(start.group(1)) : 0;
      if (end == 0 || end <= start.end() || end > text.length() || text.charAt(end - 1) != '\n') {
        throw new IOException("the archive has a damaged extended header");
      }
      put(start.group(2), text.substring(start.end(), end - 1));
      at = end;
    }
  }

  Bytes encode() {
    var text = new StringBuilder();
    records.forEach(
        (key, value) -> {
          String rest = " " + key + "=" + value + "\n";
          // The length counts its own digits.
          int guess = rest.length() + String.valueOf(rest.length()).length();
          text.append(rest.length() + String.valueOf(guess).length()).append(rest);
        });
    return bytes(text.toString());
  }

  /** Returns a copy that has only the last value of each key. */
  Pax latest() {
    var copy = new Pax();
    keys().forEach(key -> copy.put(key, last(key)));
    return copy;
  }

  void put(String key, String value) {
    records.put(key, value);
  }

  void putTime(String key, Instant time) {
    BigDecimal seconds =
        BigDecimal.valueOf(time.getEpochSecond()).add(BigDecimal.valueOf(time.getNano(), 9));
    put(key, seconds.stripTrailingZeros().toPlainString());
  }

  Set<String> keys() {
    return records.keySet();
  }

  List<String> all(String key) {
    return records.get(key);
  }

  /** Is empty if there is no such record. */
  String last(String key) {
    List<String> values = all(key);
    return values.isEmpty() ? "" : values.get(values.size() - 1);
  }

  /** An empty value takes a record back. */
  Optional<String> get(String key) {
    return Optional.of(last(key)).filter(value -> !value.isEmpty());
  }

  long number(String key, long otherwise) throws IOException {
    Optional<String> value = get(key);
    return value.isEmpty() ? otherwise : parseNumber(value.get());
  }

  static long parseNumber(String text) throws IOException {
    Long number = Longs.tryParse(text);
    if (number == null || number < 0) {
      throw new IOException("the archive has a damaged number");
    }
    return number;
  }

  Instant time(String key, Instant otherwise) throws Refusal {
    Optional<String> value = get(key);
    if (value.isEmpty()) {
      return otherwise;
    }
    Matcher number = TIME.matcher(value.get());
    // GNU tar ignores what follows.
    if (!number.lookingAt()) {
      throw new Refusal("its " + key + " is not a time");
    }
    var time = new BigDecimal(number.group());
    BigDecimal seconds = time.setScale(0, RoundingMode.FLOOR);
    return Instant.ofEpochSecond(
        seconds.longValue(), time.subtract(seconds).movePointRight(9).longValue());
  }
}
