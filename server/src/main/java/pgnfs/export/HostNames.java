package pgnfs.export;

import com.google.common.base.Ticker;
import com.google.common.net.InetAddresses;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.concurrent.Semaphore;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import pgnfs.base.Wait;
import pgnfs.fs.FsException;
import pgnfs.fs.WouldBlock;

/**
 * The addresses of the hosts that rules name, and the names of clients. A call waits only for its
 * own client's.
 */
public final class HostNames {
  /** One for the process, so that a reload of the rules forgets nothing. */
  static final HostNames SYSTEM = new HostNames(NameService.SYSTEM, Ticker.systemTicker());

  private static final Logger LOG = LoggerFactory.getLogger(HostNames.class);

  /** Each call that waits occupies a worker. */
  private static final int MAX_WAITERS = 8;

  private final NameService service;
  private final Lookups<String, List<InetAddress>> addresses;
  private final Lookups<InetAddress, String> names;
  private final Semaphore waiters = new Semaphore(MAX_WAITERS);

  public HostNames(NameService service, Ticker ticker) {
    this.service = service;
    addresses = new Lookups<>(this::resolve, ticker);
    names = new Lookups<>(this::confirmedName, ticker);
  }

  /** Looks up hosts, and waits a little for those that are new. */
  void prepare(List<String> hosts) {
    hosts.stream().map(addresses::of).toList().forEach(lookup -> lookup.awaited.join());
  }

  /** Returns none for a host that is unknown, or is {@link #isPending pending}. */
  List<InetAddress> addressesOf(String host) {
    return addresses.of(host).answer().orElse(List.of());
  }

  /** Tells whether a host's first look-up is still under way. */
  boolean isPending(String host) {
    return addresses.of(host).isPending();
  }

  /**
   * Returns a client's name in lower case, if that leads back to its address.
   *
   * @throws WouldBlock if it may come soon, and this thread must not wait
   * @throws FsException BUSY if it has not come in time
   */
  Optional<String> nameOf(InetAddress client, boolean mayBlock) {
    Lookups<InetAddress, String>.Lookup name = names.of(client);
    if (!name.awaited.isDone() && !mayBlock) {
      throw new WouldBlock();
    }
    if (!name.awaited.isDone() && waiters.tryAcquire()) {
      name.awaited.join();
      waiters.release();
    }
    if (name.isPending()) {
      throw new FsException(Wait.Kind.HOST_NAME);
    }
    return name.answer();
  }

  private Optional<List<InetAddress>> resolve(String host) {
    try {
      return Optional.of(service.addressesOf(host));
    } catch (UnknownHostException e) {
      LOG.warn(
          "The host {} cannot be resolved. While that lasts, its export rules will admit nobody.",
          host);
      return Optional.empty();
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
}
