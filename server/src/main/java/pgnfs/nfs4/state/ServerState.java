package pgnfs.nfs4.state;

import com.google.common.base.Ticker;
import java.time.Duration;
import pgnfs.handle.Handles;
import pgnfs.state.FileStates;

/** All the NFSv4 state of one process. */
public final class ServerState {
  private final Duration lease;
  private final Clients clients;
  private final ClientIds clientIds;
  private final Sessions sessions;
  private final Owners owners;
  private final Opens opens;
  private final Locks locks;
  private final LockNotices notices;

  /**
   * Starts with no state.
   *
   * @param ticker stands still while clients cannot be served
   */
  public ServerState(
      FileStates states, Handles handles, StateLimits limits, Duration lease, Ticker ticker) {
    this.lease = lease;
    clients = new Clients(states, limits, lease, ticker);
    var ids = new StateIds(clients);
    clientIds = new ClientIds(clients);
    sessions = new Sessions(clients);
    owners = new Owners(clients, ids, states.locks());
    opens = new Opens(clients, ids);
    notices = new LockNotices(clients, states.locks(), handles);
    locks = new Locks(clients, ids, states, notices);
  }

  public Duration lease() {
    return lease;
  }

  public ClientIds clientIds() {
    return clientIds;
  }

  public Sessions sessions() {
    return sessions;
  }

  public Owners owners() {
    return owners;
  }

  public Opens opens() {
    return opens;
  }

  public Locks locks() {
    return locks;
  }

  public int clientCount() {
    return clients.count();
  }

  public int openCount() {
    return clients.openCount();
  }

  /** Drops what is idle and holds nothing. To be called every second or so. Waits. */
  public void sweep() {
    notices.sweep();
    clients.sessions.forEach(session -> session.back().sendNext());
    clients.sweep();
  }
}
