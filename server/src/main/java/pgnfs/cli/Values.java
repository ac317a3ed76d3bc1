package pgnfs.cli;

import com.google.common.base.Ascii;
import com.google.common.net.InetAddresses;
import com.google.common.primitives.Ints;
import java.math.BigDecimal;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.slf4j.event.Level;
import pgnfs.base.Sizes;
import pgnfs.cli.service.Engine;
import pgnfs.fs.VolumeName;
import pgnfs.model.Compression;
import pgnfs.nfs4.state.DelegationMode;
import pgnfs.observe.log.LogFormat;
import pgnfs.store.VolumePolicy;
import pgnfs.transfer.Exclusion;
import pgnfs.transfer.Place;
import pgnfs.transfer.TreePath;
import pgnfs.write.Durability;
import picocli.CommandLine;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** Reads the values of flags as people type them. Each refusal says what would be accepted. */
public final class Values {

  private static final Pattern SIZE =
      Pattern.compile("(\\d+(?:\\.\\d+)?) ?(?:([" + Sizes.UNITS + "])I?)?B?");

  private Values() {}

  /** Gives a parser a reader for each type. A flag that reads its type otherwise names its own. */
  static CommandLine register(CommandLine parser) {
    return parser
        .registerConverter(Long.class, Values::size)
        .registerConverter(Duration.class, Values::period)
        .registerConverter(InetAddress.class, Values::address)
        .registerConverter(Owner.class, Values::owner)
        .registerConverter(VolumeName.class, Values::volumeName)
        .registerConverter(VolumeAtPoint.class, VolumeAtPoint::parse)
        .registerConverter(Place.class, RawArguments::place)
        .registerConverter(Exclusion.class, RawArguments::exclusion)
        .registerConverter(TreePath.class, RawArguments::treePath)
        .registerConverter(AccessTimes.class, choice(AccessTimes.values()))
        .registerConverter(Compression.class, choice(Compression.values()))
        .registerConverter(DelegationMode.class, choice(DelegationMode.values()))
        .registerConverter(Durability.class, choice(Durability.values()))
        .registerConverter(Engine.Name.class, choice(Engine.Name.values()))
        .registerConverter(LogFormat.class, choice(LogFormat.values()))
        .registerConverter(
            Level.class, choice(new Level[] {Level.ERROR, Level.WARN, Level.INFO, Level.DEBUG}));
  }

  static VolumeName volumeName(String text) {
    if (!VolumeName.isValid(text)) {
      throw expected(
          "up to 128 letters, digits, dots, dashes or underscores that start with a letter or digit",
          text);
    }
    return new VolumeName(text);
  }

  static TypeConversionException expected(String what, String text) {
    return new TypeConversionException("expected " + what + ", not '" + text + "'");
  }

  static int number(String text, int least, int most) {
    Integer number = Ints.tryParse(text);
    if (number == null || number < least || number > most) {
      throw expected("a number from " + least + " to " + most, text);
    }
    return number;
  }

  /** Bytes. Every unit is a power of 1024, as in df and du, however it is spelled. */
  static long size(String text) {
    String upper = text.strip().toUpperCase(Locale.ROOT);
    if (upper.equals("OFF")) {
      return 0L;
    }
    Matcher size = SIZE.matcher(upper);
    if (size.matches()) {
      int power = size.group(2) == null ? 0 : Sizes.UNITS.indexOf(size.group(2)) + 1;
      var bytes =
          new BigDecimal(size.group(1))
              .multiply(BigDecimal.valueOf(1L << (10 * power)))
              .toBigInteger();
      // Leaves room to add a few sizes up.
      if (bytes.bitLength() <= 60) {
        return bytes.longValue();
      }
    }
    throw expected("a size such as 512M, 10G or 10GiB, or off", text);
  }

  public static long historySize(String text) {
    return text.strip().equalsIgnoreCase("auto") ? VolumePolicy.AS_SIZE : size(text);
  }

  /** Reads a whole number, or zero for "off". */
  public static long count(String text) {
    String digits = text.strip().replaceFirst("(?i)^off$", "0").replaceAll("[,_](?=\\d{3})", "");
    if (!digits.matches("\\d{1,18}")) {
      throw expected("a whole number such as 100000, or off", text);
    }
    return Long.parseLong(digits);
  }

  /** Returns an empty name for "off". */
  public static String snapshotDirectory(String text) {
    if (text.isEmpty()) {
      throw expected("a name such as .snap, or off", text);
    }
    return text.equalsIgnoreCase("off") ? "" : text;
  }

  public static boolean isOn(String text) {
    if (!text.matches("(?i)on|off|true|false|yes|no")) {
      throw expected("on or off", text);
    }
    return text.matches("(?i)on|true|yes");
  }

  public static Duration period(String text) {
    return period(text, "15m, 24h or 7d");
  }

  /** Reads a period, or zero for "off". A refusal offers the examples. */
  static Duration period(String text, String examples) {
    if (text.strip().matches("(?i)off|0")) {
      return Duration.ZERO;
    }
    return Periods.parse(text)
        .orElseThrow(() -> expected("a time such as " + examples + ", or off", text));
  }

  /** Whole seconds, as NFSv4 tells them to clients. Linux takes none longer than an hour. */
  static final class Lease implements ITypeConverter<Duration> {
    private static final Duration SHORTEST = Duration.ofSeconds(5);
    private static final Duration LONGEST = Duration.ofHours(1);

    @Override
    public Duration convert(String text) {
      // A bare number counts seconds.
      return Periods.parse(text.strip().matches("\\d+") ? text.strip() + "s" : text)
          .filter(lease -> lease.compareTo(SHORTEST) >= 0 && lease.compareTo(LONGEST) <= 0)
          .orElseThrow(() -> expected("a time from 5s to 1h, such as 30s or 2m", text));
    }
  }

  static final class Port implements ITypeConverter<Integer> {
    @Override
    public Integer convert(String text) {
      return number(text, 0, 65_535);
    }
  }

  static final class PoolSize implements ITypeConverter<Integer> {
    @Override
    public Integer convert(String text) {
      return number(text, 2, 1000);
    }
  }

  private static InetAddress address(String text) {
    try {
      return InetAddresses.isInetAddress(text)
          ? InetAddresses.forString(text)
          : InetAddress.getAllByName(text)[0];
    } catch (UnknownHostException e) {
      throw expected("an address or a name of this machine", text);
    }
  }

  static <E extends Enum<E>> ITypeConverter<E> choice(E[] constants) {
    return text -> choose(constants, text);
  }

  /** Reads one of some constants, by its name in any case. */
  public static <E extends Enum<E>> E choose(E[] constants, String text) {
    List<String> names = Stream.of(constants).map(each -> Ascii.toLowerCase(each.name())).toList();
    int index = names.indexOf(Ascii.toLowerCase(text.strip()));
    if (index < 0) {
      throw expected(String.join(", ", names).replaceFirst(", (\\w+)$", " or $1"), text);
    }
    return constants[index];
  }

  /** The name of a server, which is spelled like that of a volume. */
  public static final class ServerName implements ITypeConverter<String> {
    @Override
    public String convert(String text) {
      return volumeName(text).value();
    }
  }

  static final class Mode implements ITypeConverter<Integer> {
    @Override
    public Integer convert(String text) {
      if (!text.matches("0?[0-7]{3,4}")) {
        throw expected("an octal mode such as 755 or 1777", text);
      }
      return Integer.parseInt(text, 8);
    }
  }

  /** A user and a group. Both are unsigned, and keep all 32 bits. */
  record Owner(int uid, int gid) {}

  static Owner owner(String text) {
    int colon = text.indexOf(':');
    try {
      return new Owner(
          Integer.parseUnsignedInt(text.substring(0, Math.max(colon, 0))),
          Integer.parseUnsignedInt(text.substring(colon + 1)));
    } catch (NumberFormatException e) {
      throw expected("two numbers such as 1000:1000", text);
    }
  }
}
