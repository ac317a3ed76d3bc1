package pgnfs.observe;

import java.net.InetSocketAddress;
import java.util.List;
import java.util.Optional;
import pgnfs.observe.inspect.HeldState;
import pgnfs.rpc.Peer;
import pgnfs.rpc.RunningCall;

/** What can be seen of the NFS service while it runs. */
public interface ObservedService {
  /** Returns the address that was asked for, with the port that was bound. */
  InetSocketAddress address();

  List<Peer> peers();

  StateCounts counts();

  List<RunningCall> runningCalls();

  /** Returns nothing if the engine cannot list what clients hold. */
  Optional<HeldState> held();

  boolean isInGrace();
}
