package pgnfs.nfs4.state;

import com.google.common.base.Ticker;
import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import java.time.Duration;
import java.time.InstantSource;
import pgnfs.fs.Attributes;
import pgnfs.handle.FileHandle;
import pgnfs.lock.ClientKey;

/** Remembers recalls, so that what clients share is not delegated only to be recalled again. */
final class Contention {
  /** A count starts anew when this has passed without a recall. */
  private static final Duration MEMORY = Duration.ofMinutes(1);

  private static final int RECALLS_OF_A_FILE = 2;

  /**
   * Files that pass between clients are often new each time, as in a queue or when one is replaced
   * by a rename. A client with this many recalls gets only files that have not changed of late.
   */
  private static final int RECALLS_OF_A_CLIENT = 8;

  private final Cache<FileHandle, Integer> files;
  private final Cache<ClientKey, Integer> clients;
  private final InstantSource clock;

  Contention(StateLimits limits, Ticker ticker, InstantSource clock) {
    this.clock = clock;
    files = counts(limits.delegations(), ticker);
    clients = counts(limits.clients(), ticker);
  }

  void noteRecall(DelegationState delegation) {
    files.asMap().merge(delegation.file, 1, Integer::sum);
    clients.asMap().merge(delegation.client.key, 1, Integer::sum);
  }

  boolean expectsRecall(Client client, FileHandle file, Attributes attributes) {
    return files.asMap().getOrDefault(file, 0) >= RECALLS_OF_A_FILE
        || (clients.asMap().getOrDefault(client.key, 0) >= RECALLS_OF_A_CLIENT
            && attributes.ctime().isAfter(clock.instant().minus(MEMORY)));
  }

  private static <K> Cache<K, Integer> counts(int limit, Ticker ticker) {
    return CacheBuilder.newBuilder()
        .maximumSize(limit)
        .expireAfterWrite(MEMORY)
        .ticker(ticker)
        .build();
  }
}
