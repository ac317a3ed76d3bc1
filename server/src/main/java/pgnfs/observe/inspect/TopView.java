package pgnfs.observe.inspect;

import com.google.common.net.InetAddresses;
import java.net.InetAddress;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import pgnfs.handle.FileHandle;
import pgnfs.lock.ClientKey;
import pgnfs.observe.metrics.CallTally;
import pgnfs.rpc.Peer;

/**
 * What {@code pgnfs top} shows of one server. Each list starts with the busiest, or the oldest.
 *
 * @param seconds the length of the interval that the rates are of
 * @param lockWaiters requests that wait for a lock. They have been answered, so they are no calls
 * @param graceAwaits some of the clients that a grace period is waiting for
 */
public record TopView(
    String server,
    double seconds,
    List<Client> clients,
    List<User> users,
    List<Volume> volumes,
    List<File> files,
    Work work,
    int lockWaiters,
    List<String> graceAwaits,
    int waitingCount,
    List<WaitingCall> waiting) {
  /** The calls from one address. */
  public record Client(String address, String name, Load load) {}

  /** Who calls say that they are from, before any squashing. With AUTH_NONE both are null. */
  public record User(@Nullable Long uid, @Nullable String principal, Load load) {}

  /** The calls on a volume's files. */
  public record Volume(String name, Load load) {}

  /** The calls that named a file last. */
  public record File(Location file, Load load) {}

  /** What a view is made from. */
  public record Sources(
      String server,
      Locator locator,
      WaitingCalls waits,
      List<Peer> peers,
      int lockWaiters,
      List<String> graceAwaits) {
    public TopView view(ActivityMeter.Interval interval, int rows) {
      CallTally tally = interval.tally();
      List<Map.Entry<FileHandle, Load>> files = interval.busiest(tally.files, rows, Map::entry);
      Function<FileHandle, Location> locations =
          locator.locate(files.stream().map(Map.Entry::getKey));
      WaitingCalls.Found waiting = waits.find(rows);
      return new TopView(
          server,
          interval.seconds(),
          interval.busiest(tally.clients, rows, this::client),
          interval.busiest(
              tally.users, rows, (user, load) -> new User(user.uid(), user.principal(), load)),
          interval.busiest(tally.volumes, rows, (id, load) -> new Volume(locator.name(id), load)),
          files.stream()
              .map(file -> new File(locations.apply(file.getKey()), file.getValue()))
              .toList(),
          interval.work(),
          lockWaiters,
          graceAwaits.stream().limit(rows).toList(),
          waiting.count(),
          waiting.oldest());
    }

    private Client client(InetAddress address, Load load) {
      String name =
          peers.stream()
              .filter(peer -> peer.address().getAddress().equals(address))
              .map(peer -> ClientKey.withoutSecret(peer.machine()))
              .filter(shown -> !shown.isEmpty())
              .findFirst()
              .orElse("");
      return new Client(InetAddresses.toAddrString(address), name, load);
    }
  }
}
