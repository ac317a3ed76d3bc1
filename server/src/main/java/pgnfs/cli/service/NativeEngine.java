package pgnfs.cli.service;

import java.time.InstantSource;
import java.util.List;
import java.util.concurrent.Executor;
import pgnfs.access.Resolver;
import pgnfs.base.Daemons;
import pgnfs.lock.LockTable;
import pgnfs.lock.ShareTable;
import pgnfs.mount.MountProgram;
import pgnfs.nfs3.Nfs3Program;
import pgnfs.nfs4.Nfs4Program;
import pgnfs.nfs4.PseudoRoot;
import pgnfs.nfs4.state.ClientAdmin;
import pgnfs.nfs4.state.Clients;
import pgnfs.nfs4.state.ServerState;
import pgnfs.nfs4.state.StateLimits;
import pgnfs.nlm.LockManager;
import pgnfs.observe.StateCounts;
import pgnfs.observe.inspect.HeldState;
import pgnfs.portmap.RemotePortmapper;
import pgnfs.state.FileStates;

/** pgnfs's own MOUNT, NFSv3, NFSv4 and lock manager, on one table of locks. */
final class NativeEngine implements Engine {
  @Override
  public Running start(Parts parts) {
    ServiceSettings settings = parts.settings();
    Resolver resolver = parts.resolver();
    // Waking waiters has its own thread, as a sweep may wait for long. It ends when it is idle.
    Executor notifier = Daemons.pool("lock-notifier", 1, Integer.MAX_VALUE);
    StateLimits limits = StateLimits.forHeap(settings.heapBytes());
    var locks = new LockTable(limits.states(), notifier);
    var states = new FileStates(locks, new ShareTable(), parts.grace());
    var stateSettings =
        new ServerState.Settings(
            limits,
            settings.lease(),
            settings.delegations(),
            parts.leaseClock(),
            InstantSource.system());
    var state = ServerState.start(states, resolver, parts.storage().delegations(), stateSettings);
    var lockSettings =
        new LockManager.Settings(
            parts.storage().clients().incarnation(),
            settings.lease(),
            settings.heapBytes(),
            new RemotePortmapper(settings.portmap().clientPort()),
            parts.leaseClock());
    var lockManager = new LockManager(resolver, states, lockSettings);
    var root = new PseudoRoot(InstantSource.system(), resolver.gatekeeper());
    Clients clients = state.clients();
    return new Running(
        List.of(
            new Nfs3Program(resolver, states),
            new Nfs4Program(resolver, state, root, parts.identity(), settings.meters()),
            new MountProgram(resolver),
            lockManager.nlm(),
            lockManager.nsm()),
        lockManager.nsm(),
        () ->
            new StateCounts(
                clients.count(),
                clients.openCount(),
                locks.lockCount(),
                locks.waiterCount(),
                state.delegations().counts()),
        new HeldState(
            states, new ClientAdmin(clients), lockManager, parts.leaseClock(), settings.lease()),
        () -> {
          state.sweep();
          lockManager.sweep();
        },
        lockManager::close);
  }
}
