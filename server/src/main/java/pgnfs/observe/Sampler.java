package pgnfs.observe;

import com.google.common.base.Ticker;
import com.google.common.collect.EvictingQueue;
import com.google.common.net.InetAddresses;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.time.InstantSource;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.stream.Collectors;
import pgnfs.lock.ClientKey;
import pgnfs.observe.metrics.CallMeters;
import pgnfs.observe.metrics.Protocol;
import pgnfs.rpc.Peer;

/** Turns totals into rates, and remembers the last few minutes of them. */
final class Sampler {
  static final Duration INTERVAL = Duration.ofSeconds(1);
  static final int MAX_SAMPLES = 300;

  /** Keeps a report small enough to write every few seconds. */
  static final int MAX_CLIENTS = 100;

  private static final Comparator<Report.Client> BUSIEST_FIRST =
      Comparator.comparingDouble((Report.Client client) -> -client.rates().callsPerSecond())
          .thenComparing(Report.Client::address);

  /** The latest sample, and the busiest of the clients that it counted. */
  record Latest(Report.Sample load, int clientCount, List<Report.Client> clients) {}

  private final Ticker ticker;
  private final InstantSource clock;

  // Guarded by this.
  private final Queue<Report.Sample> history = EvictingQueue.create(MAX_SAMPLES);
  private CallMeters.Totals totals = new CallMeters.Totals(0, 0, 0, 0);
  private Map<InetSocketAddress, Peer> peers = Map.of();
  private long sampledAt;
  private Latest latest;

  Sampler(Ticker ticker, InstantSource clock) {
    this.ticker = ticker;
    this.clock = clock;
    sampledAt = ticker.read();
    latest = new Latest(new Report.Sample(clock.instant(), Rates.NONE, null), 0, List.of());
  }

  synchronized void sample(CallMeters.Totals newTotals, List<Peer> newPeers) {
    long now = ticker.read();
    double seconds = Math.max(now - sampledAt, 1) / 1e9;
    long calls = newTotals.calls() - totals.calls();
    long received = newTotals.receivedBytes() - totals.receivedBytes();
    long sent = newTotals.sentBytes() - totals.sentBytes();
    Double mean = calls == 0 ? null : (newTotals.seconds() - totals.seconds()) / calls;
    var load = new Report.Sample(clock.instant(), Rates.of(calls, received, sent, seconds), mean);
    Collection<List<Peer>> byAddress =
        newPeers.stream()
            .collect(Collectors.groupingBy(peer -> peer.address().getAddress()))
            .values();
    List<Report.Client> busiest =
        byAddress.stream()
            .map(connections -> client(connections, seconds))
            .sorted(BUSIEST_FIRST)
            .limit(MAX_CLIENTS)
            .toList();
    latest = new Latest(load, byAddress.size(), busiest);
    history.add(load);
    totals = newTotals;
    peers = newPeers.stream().collect(Collectors.toMap(Peer::address, peer -> peer, (a, b) -> b));
    sampledAt = now;
  }

  synchronized Latest latest() {
    return latest;
  }

  synchronized List<Report.Sample> history() {
    return List.copyOf(history);
  }

  private Report.Client client(List<Peer> connections, double seconds) {
    return new Report.Client(
        InetAddresses.toAddrString(connections.get(0).address().getAddress()),
        connections.stream()
            .map(peer -> ClientKey.withoutSecret(peer.machine()))
            .filter(name -> !name.isEmpty())
            .findFirst()
            .orElse(""),
        connections.stream()
            .map(peer -> Protocol.of(peer.program().id().number(), peer.program().id().version()))
            .distinct()
            .sorted()
            .map(Protocol::label)
            .toList(),
        connections.size(),
        connections.stream().map(peer -> rates(peer, seconds)).reduce(Rates.NONE, Rates::plus));
  }

  private Rates rates(Peer peer, double seconds) {
    Peer before = peers.getOrDefault(peer.address(), peer);
    long calls = peer.calls() - before.calls();
    long received = peer.receivedBytes() - before.receivedBytes();
    long sent = peer.sentBytes() - before.sentBytes();
    // A client reconnects from the port that it had, and its counts then start again.
    boolean isNew = !peers.containsKey(peer.address()) || calls < 0 || received < 0 || sent < 0;
    return isNew
        ? Rates.of(peer.calls(), peer.receivedBytes(), peer.sentBytes(), seconds)
        : Rates.of(calls, received, sent, seconds);
  }
}
