package pgnfs.observe;

import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import pgnfs.observe.metrics.PendingCall;
import pgnfs.rpc.Peer;
import pgnfs.volume.ActiveStorage;

/** What a process is doing. It outlives each spell of serving. */
final class Lifecycle {
  /** What a process has while it holds the server name, for the given incarnation of that name. */
  record Serving(ActiveStorage storage, ObservedService service, int incarnation) {}

  private record Phase(State state, @Nullable Serving serving) {}

  private volatile Phase phase = new Phase(State.STARTING, null);

  void enter(State state) {
    phase = new Phase(state, null);
  }

  void serve(Serving serving) {
    phase = new Phase(State.SERVING, serving);
  }

  State state() {
    Phase now = phase;
    boolean isCutOff = now.serving() != null && !now.serving().storage().isServing();
    return isCutOff ? State.WAITING_FOR_DATABASE : now.state();
  }

  Optional<Serving> serving() {
    return Optional.ofNullable(phase.serving());
  }

  List<Peer> peers() {
    return serving().map(serving -> serving.service().peers()).orElse(List.of());
  }

  List<PendingCall> pendingCalls() {
    return serving().map(serving -> serving.service().pendingCalls()).orElse(List.of());
  }

  StateCounts counts() {
    return serving().map(serving -> serving.service().counts()).orElse(StateCounts.NONE);
  }

  boolean isInGrace() {
    return serving().filter(serving -> serving.service().isInGrace()).isPresent();
  }
}
