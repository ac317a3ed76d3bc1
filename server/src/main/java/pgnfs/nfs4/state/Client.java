package pgnfs.nfs4.state;

import com.google.common.collect.Lists;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import pgnfs.access.identity.Origin;
import pgnfs.base.Bytes;
import pgnfs.export.Exports;
import pgnfs.fs.ClientRecord;
import pgnfs.lock.ClientKey;
import pgnfs.lock.Holder;

/** One incarnation of a client. Its fields are guarded by the monitor of {@link Clients}. */
public final class Client {
  /** What the database holds for a client. */
  enum Recorded {
    NO,
    PLAIN,
    WITH_DENY_MODES
  }

  /** Another origin than a client's own, and the rules under which it may act for the client. */
  record Approval(Origin origin, Exports rules) {}

  final long id;
  final ClientKey key;
  final Identity identity;

  /** Where it was established from. */
  final Origin origin;

  /** Whether it has SP4_MACH_CRED, so that only its principal can bind a connection. */
  final boolean isProtected;

  final Map<Integer, State> states = new HashMap<>();
  final Map<Bytes, Owner> openOwners = new HashMap<>();
  final Map<Bytes, Owner> lockOwners = new HashMap<>();
  final List<Session> sessions = new ArrayList<>();

  /** How many delegations it has. {@link DelegationTable} keeps them. */
  int delegations;

  /** When the lease was last renewed. Needs no lock. */
  volatile long renewed;

  /** Whether it has been expired, replaced or destroyed. Needs no lock. */
  volatile boolean retired;

  /**
   * The last other origin that was found to be trusted, so that its calls need not search the
   * rules. Needs no lock.
   */
  volatile @Nullable Approval lastApproval;

  boolean confirmed;
  boolean reclaimComplete;
  boolean hasUsedDenyModes;
  Recorded recorded = Recorded.NO;
  long lastOpen;

  /** In version 4.0, the verifier that confirms it, and the last one that did. */
  long pendingConfirmation;

  long lastConfirmation;

  /** In later versions, the last CREATE_SESSION's sequence number and result. */
  int lastCreation;

  Session.@Nullable Grant lastGrant;

  Client(long id, ClientKey key, Identity identity, Origin origin, boolean isProtected, long now) {
    this.origin = origin;
    this.isProtected = isProtected;
    this.id = id;
    this.key = key;
    this.identity = identity;
    renewed = now;
    lastOpen = now;
  }

  /** Returns what it calls itself, which outlasts its restarts and the server's. */
  public Bytes name() {
    return key.name();
  }

  /** Needs no lock. */
  Holder holder() {
    return new Holder("nfs4", origin.address(), ClientKey.withoutSecret(key.name()), renewed);
  }

  /** Returns the newest back channel that can be expected to carry a call, if there is one. */
  @Nullable BackChannel workingChannel() {
    return newestChannel(BackChannel::works);
  }

  @Nullable BackChannel newestChannel(Predicate<BackChannel> test) {
    return Lists.reverse(sessions).stream()
        .map(Session::back)
        .filter(test)
        .findFirst()
        .orElse(null);
  }

  boolean hasSessions() {
    return key.kind() == ClientRecord.Kind.NFS41;
  }

  boolean holdsState() {
    return delegations > 0 || hasOpens();
  }

  boolean hasOpens() {
    return states.values().stream().anyMatch(state -> !state.closed);
  }

  boolean isOf(Principal principal) {
    return identity.principal().equals(principal);
  }

  boolean isIncarnation(Identity other) {
    return !retired && identity.equals(other);
  }
}
