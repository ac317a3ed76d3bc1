package pgnfs.rpc.gss;

import com.google.common.base.Ticker;
import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import java.security.SecureRandom;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import pgnfs.base.Bytes;
import pgnfs.kerberos.SecurityContext;
import pgnfs.rpc.RpcLimits;

/** The security contexts that clients have made. A client whose context has gone makes another. */
final class GssContexts {
  /**
   * Java does not tell when an accepted ticket ends. A new context needs a ticket that is valid, so
   * this is how long access can outlast one.
   */
  private static final Duration LIFETIME = Duration.ofHours(1);

  private static final int HANDLE_BYTES = 16;

  /** What a context takes beside its ticket. */
  private static final int CONTEXT_BYTES = 3 << 10;

  /** A context, and the calls that it has signed. */
  record Entry(SecurityContext context, SequenceWindow window, int ticketBytes) {}

  private final SecureRandom random = new SecureRandom();
  private final Cache<Bytes, Entry> entries;

  GssContexts(Ticker ticker) {
    entries =
        CacheBuilder.newBuilder()
            .concurrencyLevel(1)
            .maximumWeight(RpcLimits.CACHE_BYTES)
            .weigher((Bytes handle, Entry entry) -> CONTEXT_BYTES + entry.ticketBytes())
            .expireAfterWrite(LIFETIME)
            .ticker(ticker)
            .build();
  }

  /** Returns the new context's handle. */
  Bytes add(SecurityContext context, int ticketBytes) {
    byte[] handle = new byte[HANDLE_BYTES];
    random.nextBytes(handle);
    entries.put(Bytes.wrap(handle), new Entry(context, new SequenceWindow(), ticketBytes));
    return Bytes.wrap(handle);
  }

  @Nullable Entry find(Bytes handle) {
    return entries.getIfPresent(handle);
  }

  void remove(Bytes handle) {
    entries.invalidate(handle);
  }
}
