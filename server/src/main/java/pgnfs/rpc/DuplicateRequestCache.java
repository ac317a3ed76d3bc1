package pgnfs.rpc;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Ticker;
import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import com.google.common.hash.Hasher;
import com.google.common.hash.Hashing;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import pgnfs.access.identity.Credential;
import pgnfs.access.identity.Flavor;
import pgnfs.access.identity.Origin;
import pgnfs.base.Bytes;
import pgnfs.fs.Caller;

/**
 * Remembers the replies to calls that must not run twice (RFC 1813 4.5), for any program. Running
 * calls are bounded by the budgets, and finished ones by this cache's size.
 */
final class DuplicateRequestCache {
  /** Longer than a client waits before it retransmits, yet too short for xids to come round. */
  static final Duration LIFETIME = Duration.ofMinutes(2);

  /** What an entry costs beside its reply's bytes. */
  private static final int ENTRY_BYTES = 200;

  /** Covers all the arguments of every call but a large WRITE. */
  private static final int CHECKED_BYTES = 8 << 10;

  /**
   * Tells a retransmission from another call. It has no port, since a client that retransmits has
   * usually reconnected. The checksum separates clients behind one address whose xids collide. A
   * reply never goes to another principal, or with less protection than it first had.
   */
  record Key(
      Origin origin,
      Flavor flavor,
      @Nullable String principal,
      int xid,
      int program,
      int version,
      int procedure,
      long checksum) {
    static Key of(RpcCall call, Bytes arguments) {
      int checked = Math.min(arguments.length(), CHECKED_BYTES);
      Hasher hasher = Hashing.murmur3_128().newHasher();
      hasher.putInt(arguments.length()).putInt(arguments.slice(0, checked).crc32c());
      if (call.credential() instanceof Credential.Sys sys) {
        Caller user = sys.user();
        hasher.putInt(sys.machine().crc32c()).putInt(user.uid()).putInt(user.gid());
        user.groups().forEach(hasher::putInt);
      }
      long checksum = hasher.hash().asLong();
      return new Key(
          call.origin(),
          call.credential().flavor(),
          call.credential().principal(),
          call.xid(),
          call.program(),
          call.version(),
          call.procedure(),
          checksum);
    }
  }

  /** The duplicates that wait for each running call. Guarded by this. */
  private final Map<Key, List<Exchange>> running = new HashMap<>();

  private final Cache<Key, Bytes> finished;

  DuplicateRequestCache(long maxBytes, Ticker ticker) {
    finished =
        CacheBuilder.newBuilder()
            .concurrencyLevel(1)
            .maximumWeight(maxBytes)
            .weigher((Key key, Bytes reply) -> ENTRY_BYTES + reply.length())
            .expireAfterWrite(LIFETIME)
            .ticker(ticker)
            .build();
  }

  /**
   * Returns true if the call is new: it must then run, and {@link #finish}. A duplicate gets the
   * first call's reply on its own connection, now or when there is one.
   */
  boolean begin(Key key, Exchange exchange) {
    Bytes reply;
    synchronized (this) {
      List<Exchange> duplicates = running.get(key);
      if (duplicates != null) {
        duplicates.add(exchange);
        return false;
      }
      reply = finished.getIfPresent(key);
      if (reply == null) {
        running.put(key, new ArrayList<>());
        return true;
      }
    }
    exchange.replay(reply);
    return false;
  }

  /** Records a call's reply, or with null that it has none, and ends its duplicates likewise. */
  void finish(Key key, @Nullable Bytes reply) {
    List<Exchange> duplicates;
    synchronized (this) {
      duplicates = requireNonNull(running.remove(key));
      if (reply != null) {
        finished.put(key, reply);
      }
    }
    duplicates.forEach(reply == null ? Exchange::drop : duplicate -> duplicate.replay(reply));
  }
}
