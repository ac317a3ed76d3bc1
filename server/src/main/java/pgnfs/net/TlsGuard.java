package pgnfs.net;

import com.google.common.math.LongMath;
import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelDuplexHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelPromise;
import java.security.Security;
import java.util.Objects;
import java.util.regex.Pattern;

/**
 * Sits between TLS and the socket, and bounds the encrypted records that pass.
 *
 * <p>It ends a connection before Java would update its keys, as it does once they have protected
 * 128 GiB in either direction. Linux's NFS client cannot follow a KeyUpdate, but it does reconnect
 * and send its calls again.
 */
@SuppressWarnings("FutureReturnValueIgnored") // Traffic closes the socket if a write fails.
final class TlsGuard extends ChannelDuplexHandler {
  /** An amount in the security property jdk.tls.keyLimits, such as "KeyUpdate 2^37". */
  private static final Pattern AMOUNT = Pattern.compile("(?i)KeyUpdate\\s+(2\\^)?(\\d{1,18})");

  /** More than a handshake needs. A client can ask for new keys without end, and never read. */
  private static final int MAX_UNSENT_OWN_RECORDS = 32;

  /** True while replies are being encrypted. Any other record is one of TLS's own. */
  boolean isSendingReplies;

  private final long maxBytes = maxBytes();
  private long received;
  private long sent;
  private int unsentOwnRecords;

  /** Netty reads on until it has decrypted something, even after reading has been stopped. */
  @Override
  public void read(ChannelHandlerContext context) {
    if (context.channel().config().isAutoRead()) {
      context.read();
    }
  }

  @Override
  public void channelRead(ChannelHandlerContext context, Object message) {
    var bytes = (ByteBuf) message;
    received += bytes.readableBytes();
    if (received <= maxBytes) {
      context.fireChannelRead(bytes);
    } else {
      bytes.release();
      context.close();
    }
  }

  @Override
  public void write(ChannelHandlerContext context, Object message, ChannelPromise promise) {
    sent += ((ByteBuf) message).readableBytes();
    if (sent > maxBytes || unsentOwnRecords == MAX_UNSENT_OWN_RECORDS) {
      context.close(); // The write below then fails, and releases its buffer.
    }
    if (isSendingReplies) {
      context.write(message, promise);
    } else {
      unsentOwnRecords++;
      context.write(message, promise.unvoid()).addListener(write -> unsentOwnRecords--);
    }
  }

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
}
