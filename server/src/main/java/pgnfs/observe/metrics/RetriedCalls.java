package pgnfs.observe.metrics;

import com.google.common.base.Ticker;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import pgnfs.base.Wait;
import pgnfs.handle.FileHandle;
import pgnfs.observe.metrics.PendingCall.Subject;
import pgnfs.rpc.RpcCall;
import pgnfs.rpc.RunningCall;

/**
 * The calls that were answered JUKEBOX, DELAY or GRACE, and have had no other answer since. To the
 * server they are over, but their programs hang.
 */
final class RetriedCalls {
  /** Clients choose the keys, so they are bounded. The calls that were refused first stay. */
  static final int MAX_CALLS = 1_000;

  /** Linux pauses for at most 15 s, so a call that is not back by now was given up. */
  static final Duration MEMORY = Duration.ofSeconds(20);

  private final Ticker ticker;
  private final Map<Subject, PendingCall> calls = new ConcurrentHashMap<>();

  RetriedCalls(Ticker ticker) {
    this.ticker = ticker;
  }

  /** Notes that a call which began at {@code start} was told to try again. */
  void refused(RpcCall call, @Nullable FileHandle file, Wait obstacle, long start) {
    var subject = new Subject(call, file);
    if (calls.size() < MAX_CALLS || calls.containsKey(subject)) {
      long now = ticker.read();
      calls.compute(
          subject,
          (key, last) -> {
            long since = last == null || isGivenUp(last, now) ? start : last.since();
            return new PendingCall(call, since, now - since, null, obstacle);
          });
    }
  }

  /** Notes any other answer. */
  void ended(RpcCall call, @Nullable FileHandle file) {
    if (!calls.isEmpty()) {
      var subject = new Subject(call, file);
      calls.remove(subject);
      calls.remove(subject.withoutName()); // It may have been refused before its name was read.
    }
  }

  /**
   * Returns these together with the running calls. But a retry that is running counts only once.
   */
  List<PendingCall> with(List<RunningCall> running) {
    long now = ticker.read();
    calls.values().removeIf(call -> isGivenUp(call, now));
    List<PendingCall> all = new ArrayList<>(calls.values());
    Map<Subject, Long> retried =
        all.stream().collect(Collectors.toMap(PendingCall::subject, PendingCall::nanos, Math::max));
    for (RunningCall each : running) {
      var call =
          new PendingCall(each.call(), each.arrival(), now - each.arrival(), each.thread(), null);
      if (call.nanos() >= retried.getOrDefault(call.subject(), 0L)) {
        all.add(call);
      }
    }
    return all;
  }

  private static boolean isGivenUp(PendingCall call, long now) {
    return now - (call.since() + call.nanos()) > MEMORY.toNanos();
  }
}
