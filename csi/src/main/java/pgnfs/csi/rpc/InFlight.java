package pgnfs.csi.rpc;

import io.grpc.Status;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;

/**
 * Keeps to one call at a time for each thing. A call goes on after its caller has given up, so the
 * caller's retries must not pile up behind it.
 */
public final class InFlight {
  private final Set<String> busy = ConcurrentHashMap.newKeySet();

  public <T> T alone(String thing, Supplier<T> work) {
    if (!busy.add(thing)) {
      throw Calls.refusal(Status.ABORTED, "An earlier call for " + thing + " is still at work.");
    }
    try {
      return work.get();
    } finally {
      busy.remove(thing);
    }
  }
}
