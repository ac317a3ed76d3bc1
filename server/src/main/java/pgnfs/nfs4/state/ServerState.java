package pgnfs.nfs4.state;

import com.google.common.base.Ticker;
import java.time.Duration;
import java.time.InstantSource;
import pgnfs.access.Resolver;
import pgnfs.fs.DelegationRecords;
import pgnfs.handle.Handles;
import pgnfs.state.FileStates;

/** All the NFSv4 state of one process. */
public record ServerState(
    Clients clients,
    ClientIds clientIds,
    Sessions sessions,
    Owners owners,
    Opens opens,
    Locks locks,
    Delegations delegations,
    DelegatedAttributes delegatedAttributes) {

  /**
   * How clients are served.
   *
   * @param ticker stands still while clients cannot be served
   */
  public record Settings(
      StateLimits limits,
      Duration lease,
      DelegationMode delegations,
      Ticker ticker,
      InstantSource clock) {}

  /** Starts with no state but the delegations that an earlier process recorded. Waits. */
  public static ServerState start(
      FileStates states, Resolver resolver, DelegationRecords records, Settings settings) {
    Handles handles = resolver.handles();
    Ticker ticker = settings.ticker();
    var recorder = new DelegationRecorder(records, ticker);
    var table = new DelegationTable(recorder);
    var clients = new Clients(states, table, settings.limits(), settings.lease(), ticker);
    var ids = new StateIds(clients);
    var contention = new Contention(settings.limits(), ticker, settings.clock());
    var recalls = new Recalls(clients, contention, handles, resolver.gatekeeper()::rules);
    var delegations =
        new Delegations(settings.delegations(), clients, contention, recalls, resolver.volumes());
    recorder.inherit();
    delegations.noteReclaimsEnded();
    return new ServerState(
        clients,
        new ClientIds(clients),
        new Sessions(clients),
        new Owners(clients, ids),
        new Opens(clients, ids),
        new Locks(clients, ids, states, new LockNotices(clients, states.locks(), handles)),
        delegations,
        new DelegatedAttributes(clients, recalls, handles, settings.clock()));
  }

  /** Drops what is idle and holds nothing. To be called every second or so. Waits. */
  public void sweep() {
    locks.notices().sweep();
    clients.sessions.all().forEach(session -> session.back().sweep());
    delegations.sweep();
    clients.sweep();
  }
}
