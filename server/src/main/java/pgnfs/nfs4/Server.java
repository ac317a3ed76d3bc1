package pgnfs.nfs4;

import pgnfs.base.Bytes;
import pgnfs.export.Gatekeeper;
import pgnfs.fs.Volumes;
import pgnfs.handle.Handles;
import pgnfs.nfs4.state.ServerState;
import pgnfs.rpc.CallObserver;

/** What all COMPOUNDs share. */
record Server(
    Volumes volumes,
    Handles handles,
    Gatekeeper gatekeeper,
    ServerState state,
    PseudoRoot pseudoRoot,
    Bytes identity,
    CallObserver observer) {}
