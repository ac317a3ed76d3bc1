package pgnfs.nfs4.state;

import org.jspecify.annotations.Nullable;
import pgnfs.base.Bytes;
import pgnfs.fs.Delegation;
import pgnfs.fs.Hold;
import pgnfs.handle.FileHandle;

/** One client's delegation of one file. Guarded by the monitor of {@link Clients}. */
final class DelegationState {
  /** A delegation goes through these in order, and may skip some. */
  enum Phase {
    GRANTED,
    RECALLED,
    /** It was taken away. Its stateid stays known, so that the client can learn which it was. */
    REVOKED,
    ENDED
  }

  final Client client;
  final FileHandle file;
  final Delegation.Kind kind;
  final int serial;
  final @Nullable Bytes linuxMount;
  final Callback.Cause grantedBy;

  /** The file's change attribute at the grant. */
  final long change;

  /** What storage promises. It is null until that has been granted. */
  @Nullable Hold hold;

  Phase phase = Phase.GRANTED;

  /** When the time for the client to leave the present phase began. */
  long since;

  long recalledAt;

  /** The last CB_RECALL, and the channel that it was given to. */
  @Nullable Callback recall;

  @Nullable BackChannel recalledThrough;

  /** How often other clients have asked for the file's attributes. */
  int queries;

  /** The highest change attribute that was made up for them, to show the holder's writes. */
  long shownChange;

  /** Whether the file may have changed without the holder knowing. Reading needs no lock. */
  volatile boolean isOvertaken;

  DelegationState(
      Owner owner,
      FileHandle file,
      Delegation.Kind kind,
      Session.Turn turn,
      long change,
      int serial) {
    client = owner.client;
    this.file = file;
    this.kind = kind;
    this.change = change;
    this.serial = serial;
    linuxMount = owner.linuxMount();
    grantedBy = turn.asCause();
  }

  /** A delegation never changes, so its stateid does not either. */
  StateId id() {
    return new StateId(1, client.id, serial);
  }

  boolean isLive() {
    return phase == Phase.GRANTED || phase == Phase.RECALLED;
  }
}
