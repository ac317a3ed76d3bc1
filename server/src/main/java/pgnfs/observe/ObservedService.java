package pgnfs.observe;

import java.net.InetSocketAddress;
import java.util.List;
import pgnfs.rpc.Peer;

/** What can be seen of the NFS service while it runs. */
public interface ObservedService {
  /** Returns the address that was asked for, with the port that was bound. */
  InetSocketAddress address();

  List<Peer> peers();

  StateCounts counts();

  boolean isInGrace();
}
