package pgnfs.cli;

import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import pgnfs.admin.VolumeChange;

/** Reads and writes lengths of time, such as 15m or 7d. */
final class Periods {
  private static final Pattern PERIOD = Pattern.compile("(\\d{1,9}) ?([smhdw])");

  private static final String UNITS = "wdhms";
  private static final List<Long> SECONDS = List.of(604_800L, 86_400L, 3_600L, 60L, 1L);

  private Periods() {}

  static Optional<Duration> parse(String text) {
    Matcher period = PERIOD.matcher(text.strip().toLowerCase(Locale.ROOT));
    if (!period.matches()) {
      return Optional.empty();
    }
    long seconds = Long.parseLong(period.group(1)) * SECONDS.get(UNITS.indexOf(period.group(2)));
    return Optional.of(Duration.ofSeconds(seconds))
        .filter(time -> time.compareTo(VolumeChange.LONGEST) <= 0);
  }

  /** Uses the largest unit, up to a day, that leaves a whole number. */
  static String format(Duration period) {
    int unit = 1;
    while (period.toSeconds() % SECONDS.get(unit) != 0) {
      unit++;
    }
    return period.toSeconds() / SECONDS.get(unit) + UNITS.substring(unit, unit + 1);
  }
}
