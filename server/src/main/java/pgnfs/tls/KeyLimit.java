package pgnfs.tls;

import com.google.common.math.LongMath;
import java.security.Security;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLong;
import java.util.regex.Pattern;
import javax.net.ssl.SSLException;

/**
 * Ends a connection before Java would update its keys, as it does once they have protected 128 GiB
 * in either direction. Linux's NFS client cannot follow a KeyUpdate, but it does reconnect and send
 * its calls again. This counts the encrypted bytes of one connection, and is safe for many threads.
 */
public final class KeyLimit {
  /** An amount in the security property jdk.tls.keyLimits, such as "KeyUpdate 2^37". */
  private static final Pattern AMOUNT = Pattern.compile("(?i)KeyUpdate\\s+(2\\^)?(\\d{1,18})");

  private final long maxBytes = maxBytes();
  private final AtomicLong received = new AtomicLong();
  private final AtomicLong sent = new AtomicLong();

  /** Returns half of Java's lowest limit, so that no record that is under way reaches that. */
  private static long maxBytes() {
    String limits = Objects.requireNonNullElse(Security.getProperty("jdk.tls.keyLimits"), "");
    return AMOUNT
        .matcher(limits)
        .results()
        .mapToLong(
            amount ->
                amount.group(1) == null
                    ? Long.parseLong(amount.group(2))
                    : LongMath.saturatedPow(2, Integer.parseInt(amount.group(2))))
        .filter(bytes -> bytes > 0)
        .map(bytes -> bytes / 2)
        .min()
        .orElse(Long.MAX_VALUE);
  }

  /** Counts bytes before they are decrypted, and throws if the connection must end instead. */
  public void receive(int bytes) throws SSLException {
    count(received, bytes);
  }

  /** Counts bytes before they go to the socket, and throws if the connection must end instead. */
  public void send(int bytes) throws SSLException {
    count(sent, bytes);
  }

  private void count(AtomicLong total, int bytes) throws SSLException {
    if (total.addAndGet(bytes) > maxBytes) {
      throw new SSLException("the connection's keys are used up");
    }
  }
}
