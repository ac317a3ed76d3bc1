package pgnfs.fs;

import com.google.common.hash.HashCode;
import java.security.SecureRandom;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Stands for a {@link MountKey} for a few minutes. A client needs its path only while it mounts,
 * but Linux shows that for as long as the mount lasts: to df, and so in the metrics of a node. So a
 * server takes each ticket from one machine only, the first that shows it.
 *
 * @param minute that of its making, counted from 1970
 * @param nonce tells apart the tickets of one minute
 */
public record MountTicket(long keyId, long minute, long nonce, HashCode signature)
    implements MountProof {
  /** No ticket is accepted for as long as this. */
  public static final Duration LIFE = Duration.ofMinutes(12);

  /** How far the clocks of its maker and of the server may differ, as in Kerberos. */
  private static final long TOLERATED_MINUTES = 5;

  private static final int SIGNATURE_BYTES = 16;
  private static final Pattern FORM =
      Pattern.compile("([0-9a-f]{16})-(\\d{1,12})-([0-9a-f]{16})-([0-9a-f]{32})");

  private static final SecureRandom RANDOM = new SecureRandom();

  public static MountTicket of(MountKey key, Instant now) {
    long minute = minuteOf(now);
    long nonce = RANDOM.nextLong();
    return new MountTicket(key.keyId(), minute, nonce, sign(key, minute, nonce));
  }

  static Optional<MountTicket> parse(String text) {
    return Optional.of(FORM.matcher(text))
        .filter(Matcher::matches)
        .map(
            parts ->
                new MountTicket(
                    HexFormat.fromHexDigitsToLong(parts.group(1)),
                    Long.parseLong(parts.group(2)),
                    HexFormat.fromHexDigitsToLong(parts.group(3)),
                    HashCode.fromString(parts.group(4))));
  }

  @Override
  public boolean proves(MountKey key, Instant now) {
    return Math.abs(minuteOf(now) - minute) <= TOLERATED_MINUTES
        && signature.equals(sign(key, minute, nonce));
  }

  @Override
  public String path() {
    return String.format(
        Locale.ROOT, "/%s%016x-%d-%016x-%s", MARK, keyId, minute, nonce, signature);
  }

  @Override
  public String toString() {
    return "(a ticket)";
  }

  private static long minuteOf(Instant time) {
    return Duration.between(Instant.EPOCH, time).toMinutes();
  }

  private static HashCode sign(MountKey key, long minute, long nonce) {
    return HashCode.fromBytes(
        Arrays.copyOf(key.sign("minute " + minute + " " + nonce).asBytes(), SIGNATURE_BYTES));
  }
}
