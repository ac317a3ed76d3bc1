package pgnfs.nfs4;

import pgnfs.access.Resolver;
import pgnfs.base.Bytes;
import pgnfs.nfs4.state.ServerState;
import pgnfs.rpc.CallObserver;

/** What all COMPOUNDs share. */
record Server(
    Resolver resolver,
    ServerState state,
    PseudoRoot pseudoRoot,
    Bytes identity,
    CallObserver observer) {}
