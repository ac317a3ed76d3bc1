package pgnfs.observe;

import java.net.InetSocketAddress;
import java.util.List;
import java.util.Optional;
import pgnfs.observe.inspect.HeldState;
import pgnfs.observe.metrics.PendingCall;
import pgnfs.rpc.Peer;

/** What can be seen of the NFS service while it runs. */
public interface ObservedService {
  /** Returns the address that was asked for, with the port that was bound. */
  InetSocketAddress address();

  List<Peer> peers();

  StateCounts counts();

  List<PendingCall> pendingCalls();

  /** Returns nothing if the engine cannot list what clients hold. */
  Optional<HeldState> held();

  boolean isInGrace();

  /** Names the clients that the grace period is waiting for. */
  List<String> awaitedClients();
}
