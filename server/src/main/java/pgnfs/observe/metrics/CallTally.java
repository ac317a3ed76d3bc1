package pgnfs.observe.metrics;

import java.net.InetAddress;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;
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

  /** The sums by one kind of key. */
  public static final class Table<K> {
    private record Adders(LongAdder calls, LongAdder nanos, LongAdder received, LongAdder sent) {
      Adders() {
        this(new LongAdder(), new LongAdder(), new LongAdder(), new LongAdder());
      }

      Sum sum() {
        return new Sum(calls.sum(), nanos.sum(), received.sum(), sent.sum());
      }
    }

    private final Map<K, Adders> rows = new ConcurrentHashMap<>();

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
      Adders row = rows.get(key);
      if (row == null) {
        if (rows.size() >= MAX_KEYS) {
          return;
        }
        row = rows.computeIfAbsent(key, any -> new Adders());
      }
      row.calls().increment();
      row.nanos().add(nanos);
      row.received().add(received);
      row.sent().add(sent);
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
