package pgnfs.observe.metrics;

import java.net.InetAddress;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLongArray;
import org.jspecify.annotations.Nullable;
import pgnfs.access.identity.Credential;
import pgnfs.fs.Caller;
import pgnfs.fs.VolumeId;
import pgnfs.handle.FileHandle;
import pgnfs.rpc.RpcCall;

/** Adds up the calls of a few seconds by client, user, volume and file. */
public final class CallTally {
  /**
   * Clients choose the keys, so they are bounded. Whatever is busy appears before a table is full.
   */
  static final int MAX_KEYS = 10_000;

  /** The calls of one key. */
  public record Sum(long calls, long nanos, long receivedBytes, long sentBytes) {}

  /**
   * A sum in the making. Its counts lie together, as a call pays for each cache line it touches.
   */
  private static final class Row {
    private final AtomicLongArray counts = new AtomicLongArray(4);

    void add(long nanos, int received, int sent) {
      counts.addAndGet(0, 1);
      counts.addAndGet(1, nanos);
      counts.addAndGet(2, received);
      counts.addAndGet(3, sent);
    }

    Sum sum() {
      return new Sum(counts.get(0), counts.get(1), counts.get(2), counts.get(3));
    }
  }

  /** The sums by one kind of key. */
  public static final class Table<K> {
    private final Map<K, Row> rows = new ConcurrentHashMap<>();

    /** Returns the keys with the most calls, in that order. */
    public List<Map.Entry<K, Sum>> busiest(int limit) {
      return rows.entrySet().stream()
          .map(row -> Map.entry(row.getKey(), row.getValue().sum()))
          .filter(row -> row.getValue().calls() > 0)
          .sorted(Comparator.comparingLong(row -> -row.getValue().calls()))
          .limit(limit)
          .toList();
    }

    void add(K key, long nanos, int received, int sent) {
      Row row = rows.get(key);
      if (row == null) {
        if (rows.size() >= MAX_KEYS) {
          return;
        }
        row = rows.computeIfAbsent(key, any -> new Row());
      }
      row.add(nanos, received, sent);
    }
  }

  /** Who a call says that it is from, before any squashing. With AUTH_NONE both are null. */
  public record User(@Nullable Long uid, @Nullable String principal) {
    static User of(Credential credential) {
      Caller user = credential.user();
      Long uid = user == null ? null : Integer.toUnsignedLong(user.uid());
      return new User(uid, credential.principal());
    }
  }

  public final Table<InetAddress> clients = new Table<>();
  public final Table<User> users = new Table<>();
  public final Table<VolumeId> volumes = new Table<>();
  public final Table<FileHandle> files = new Table<>();

  void add(RpcCall call, long nanos, int sent) {
    clients.add(call.client(), nanos, call.length(), sent);
    users.add(User.of(call.credential()), nanos, call.length(), sent);
    FileHandle file = call.file();
    if (file != null) {
      volumes.add(file.volume(), nanos, call.length(), sent);
      files.add(file, nanos, call.length(), sent);
    }
  }
}
