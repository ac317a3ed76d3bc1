package pgnfs.observe.inspect;

import com.google.common.net.InetAddresses;
import com.google.common.primitives.UnsignedLong;
import java.net.InetAddress;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import pgnfs.handle.FileHandle;
import pgnfs.lock.ByteRange;
import pgnfs.lock.FileLock;
import pgnfs.lock.FileShare;
import pgnfs.lock.Holder;
import pgnfs.lock.RangeLock;
import pgnfs.lock.Share;
import pgnfs.nfs4.state.FileDelegation;

/**
 * Lists what some clients hold.
 *
 * @param connected for each address that has an open connection, the nanoseconds since its last
 *     call
 * @param isChosen tells which clients
 */
public record Holdings(
    String server,
    HeldState state,
    Locator locator,
    Map<InetAddress, Long> connected,
    Predicate<Holder> isChosen) {
  /** Each row takes a query for its path, and memory in the answer. */
  public static final int MAX_ROWS = 10_000;

  private static final List<String> MODES = List.of("none", "read", "write", "both");

  /** The rows that fit, and how many more there are. */
  public record Listing<T>(List<T> rows, int omitted) {}

  /** A row that has yet to get its path. Those that are in somebody's way are listed first. */
  private record Row<T>(FileHandle file, boolean isUrgent, Function<Location, T> view) {}

  public Listing<LockView> locks() {
    List<FileLock> all = state.files().locks().list();
    Set<FileHandle> contended =
        all.stream()
            .filter(lock -> lock.blocker() != null)
            .map(FileLock::file)
            .collect(Collectors.toSet());
    return list(
        all.stream()
            .filter(lock -> isChosen.test(lock.lock().owner().holder()))
            .map(
                lock ->
                    new Row<LockView>(
                        lock.file(), contended.contains(lock.file()), file -> view(lock, file))));
  }

  public Listing<OpenView> opens() {
    return list(
        Stream.concat(
            state.files().shares().list().stream()
                .filter(share -> isChosen.test(share.owner().holder()))
                .map(
                    share ->
                        new Row<OpenView>(
                            share.file(), share.share().deny() != 0, file -> view(share, file))),
            state.nfs4().delegations().stream()
                .filter(held -> isChosen.test(held.holder()))
                .map(
                    held ->
                        new Row<OpenView>(
                            held.file(), held.isRecalled(), file -> view(held, file)))));
  }

  /** The sort is stable, so a file's holders stay before its waiters. */
  private <T> Listing<T> list(Stream<Row<T>> unsorted) {
    List<Row<T>> all =
        unsorted
            .sorted(
                Comparator.comparing((Row<T> row) -> !row.isUrgent())
                    .thenComparingLong(row -> row.file().volume().value())
                    .thenComparingLong(row -> row.file().inode().number()))
            .toList();
    List<Row<T>> rows = all.subList(0, Math.min(all.size(), MAX_ROWS));
    Function<FileHandle, Location> locations = locator.locate(rows.stream().map(Row::file));
    return new Listing<>(
        rows.stream().map(row -> row.view().apply(locations.apply(row.file()))).toList(),
        all.size() - rows.size());
  }

  private LockView view(FileLock row, Location file) {
    RangeLock lock = row.lock();
    RangeLock blocker = row.blocker();
    ByteRange range = lock.range();
    return new LockView(
        server,
        file,
        lock.exclusive(),
        UnsignedLong.fromLongBits(range.first()).bigIntegerValue(),
        range.last() == ByteRange.END
            ? null
            : UnsignedLong.fromLongBits(range.last()).bigIntegerValue(),
        view(lock.owner().holder()),
        lock.owner().clientId() == 0 ? lock.owner().processId() : null,
        blocker == null ? null : view(blocker.owner().holder()));
  }

  private OpenView view(FileShare row, Location file) {
    return new OpenView(
        server,
        file,
        row.owner().clientId() == 0 ? "share" : "open",
        MODES.get(row.share().access()),
        MODES.get(row.share().deny()),
        /* recalled= */ false,
        view(row.owner().holder()));
  }

  private OpenView view(FileDelegation row, Location file) {
    String access = MODES.get(row.isWrite() ? Share.WRITE : Share.READ);
    return new OpenView(
        server, file, "delegation", access, MODES.get(0), row.isRecalled(), view(row.holder()));
  }

  private ClientView view(Holder holder) {
    Long renewed = holder.renewed();
    // The connection of a host that has died stays open for hours, so that alone shows nothing.
    Long silence = connected.get(holder.address());
    if (renewed != null) {
      silence = state.leaseClock().read() - renewed;
    }
    return new ClientView(
        InetAddresses.toAddrString(holder.address()),
        holder.name(),
        holder.protocol(),
        connected.containsKey(holder.address()),
        silence == null ? null : silence / 1e9,
        renewed != null && !state.hasLease(holder));
  }
}
