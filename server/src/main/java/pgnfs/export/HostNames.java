package pgnfs.export;

import com.github.benmanes.caffeine.cache.AsyncLoadingCache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.google.common.base.Ticker;
import com.google.common.net.InetAddresses;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.Collection;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import pgnfs.base.Daemons;
import pgnfs.fs.FsError;
import pgnfs.fs.FsException;
import pgnfs.fs.WouldBlock;

/**
 * The names that one set of rules needs. They are looked up on threads of their own, and an answer
 * is used while the next is on its way. So only a client that is new waits, and only for its own
 * name.
 */
final class HostNames {
  private static final Logger LOG = LoggerFactory.getLogger(HostNames.class);
  private static final Executor LOOKUPS = Daemons.pool("pgnfs-names-%d", 32, 20_000);
  private static final Duration REFRESH = Duration.ofMinutes(1);

  /** A client that has been away for so long is looked up before it is served. */
  private static final Duration EXPIRY = Duration.ofMinutes(10);

  private static final Duration PATIENCE = Duration.ofSeconds(2);
  private static final int MAX_CLIENTS = 10_000;

  /** Each call that waits occupies a worker. */
  private static final int MAX_WAITERS = 8;

  private final NameService service;
  private final AsyncLoadingCache<String, Set<InetAddress>> addresses;
  private final AsyncLoadingCache<InetAddress, Optional<String>> names;
  private final Semaphore waiters = new Semaphore(MAX_WAITERS);

  /** Looks up the hosts that the rules name, and waits a little for them. */
  HostNames(NameService service, Ticker ticker, Collection<String> hosts) {
    this.service = service;
    addresses = cache(ticker).buildAsync(this::resolve);
    names =
        cache(ticker)
            .maximumSize(MAX_CLIENTS)
            .expireAfterWrite(EXPIRY)
            .buildAsync(this::confirmedName);
    awaitBriefly(
        CompletableFuture.allOf(
            hosts.stream().map(addresses::get).toArray(CompletableFuture<?>[]::new)));
  }

  /** Returns none for a host that is unknown, or is {@link #isPending pending}. */
  Set<InetAddress> addressesOf(String host) {
    return addresses.get(host).getNow(Set.of());
  }

  /** Tells whether a host's first look-up is still under way. */
  boolean isPending(String host) {
    return !addresses.get(host).isDone();
  }

  /**
   * Returns a client's name in lower case, if that leads back to its address.
   *
   * @throws WouldBlock if it is not known yet, and this thread may not wait
   * @throws FsException BUSY if it does not come soon
   */
  Optional<String> nameOf(InetAddress client, boolean mayBlock) {
    CompletableFuture<Optional<String>> name;
    try {
      name = names.get(client);
    } catch (RejectedExecutionException e) {
      throw new FsException(FsError.BUSY, e);
    }
    if (!name.isDone() && !mayBlock) {
      throw new WouldBlock();
    }
    if (!name.isDone() && waiters.tryAcquire()) {
      awaitBriefly(name);
      waiters.release();
    }
    if (!name.isDone()) {
      throw new FsException(FsError.BUSY);
    }
    return name.join();
  }

  private Set<InetAddress> resolve(String host) {
    try {
      return Set.copyOf(service.addressesOf(host));
    } catch (UnknownHostException e) {
      LOG.warn("The host {} cannot be resolved, so its export rules admit nobody.", host);
      return Set.of();
    }
  }

  /** Whoever owns an address can give it any name, so the name's owner must agree. */
  private Optional<String> confirmedName(InetAddress client) {
    try {
      String name = service.nameOf(client);
      return !InetAddresses.isInetAddress(name) && service.addressesOf(name).contains(client)
          ? Optional.of(name.toLowerCase(Locale.ROOT))
          : Optional.empty();
    } catch (UnknownHostException e) {
      return Optional.empty();
    }
  }

  private static Caffeine<Object, Object> cache(Ticker ticker) {
    return Caffeine.newBuilder().ticker(ticker::read).refreshAfterWrite(REFRESH).executor(LOOKUPS);
  }

  private static void awaitBriefly(CompletableFuture<?> answer) {
    answer
        .handle((value, failure) -> true)
        .completeOnTimeout(false, PATIENCE.toNanos(), TimeUnit.NANOSECONDS)
        .join();
  }
}
