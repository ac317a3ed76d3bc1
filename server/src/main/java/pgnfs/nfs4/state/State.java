package pgnfs.nfs4.state;

import pgnfs.handle.FileHandle;

/** What a stateid names. Guarded by the monitor of {@link Clients}. */
abstract sealed class State permits Open, LockState {

  final Owner owner;
  final FileHandle file;
  final int serial;
  int seqid;
  boolean closed;

  State(Owner owner, FileHandle file) {
    this.owner = owner;
    this.file = file;
    serial = StateId.newSerial(/* isDelegation= */ false, owner.client.states::containsKey);
  }

  /** Returns the open whose access this state has. */
  abstract Open open();

  /** Counts a change, and returns the new stateid. Zero is never used (RFC 8881 8.2.2). */
  StateId advance() {
    seqid = seqid == -1 ? 1 : seqid + 1;
    return new StateId(seqid, owner.client.id, serial);
  }
}
