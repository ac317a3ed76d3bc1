package pgnfs.nfs4.state;

import com.google.common.base.Ticker;
import java.time.Duration;
import pgnfs.handle.Handles;
import pgnfs.state.FileStates;

/** All the NFSv4 state of one process. */
public record ServerState(
    Clients clients,
    ClientIds clientIds,
    Sessions sessions,
    Owners owners,
    Opens opens,
    Locks locks) {
  /**
   * Starts with no state.
   *
   * @param ticker stands still while clients cannot be served
   */
  public static ServerState empty(
      FileStates states, Handles handles, StateLimits limits, Duration lease, Ticker ticker) {
    var clients = new Clients(states, limits, lease, ticker);
    var ids = new StateIds(clients);
    return new ServerState(
        clients,
        new ClientIds(clients),
        new Sessions(clients),
        new Owners(clients, ids),
        new Opens(clients, ids),
        new Locks(clients, ids, states, new LockNotices(clients, states.locks(), handles)));
  }

  /** Drops what is idle and holds nothing. To be called every second or so. Waits. */
  public void sweep() {
    locks.notices().sweep();
    clients.sessions.all().forEach(session -> session.back().sendNext());
    clients.sweep();
  }
}
