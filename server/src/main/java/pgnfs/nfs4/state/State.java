package pgnfs.nfs4.state;

import java.security.SecureRandom;
import pgnfs.handle.FileHandle;

/** What a stateid names. Guarded by the monitor of {@link Clients}. */
abstract sealed class State permits Open, LockState {
  private static final SecureRandom RANDOM = new SecureRandom();

  final Owner owner;
  final FileHandle file;
  final int serial;
  int seqid;
  boolean closed;

  State(Owner owner, FileHandle file) {
    this.owner = owner;
    this.file = file;
    // Random, because a denied lock tells its holder's client id to others.
    int candidate;
    do {
      candidate = RANDOM.nextInt();
    } while (owner.client.states.containsKey(candidate));
    serial = candidate;
  }

  /** Returns the open whose access this state has. */
  abstract Open open();

  /** Counts a change, and returns the new stateid. Zero is never used (RFC 8881 8.2.2). */
  StateId advance() {
    seqid = seqid == -1 ? 1 : seqid + 1;
    return new StateId(seqid, owner.client.id, serial);
  }
}
