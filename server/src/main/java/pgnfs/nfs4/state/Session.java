package pgnfs.nfs4.state;

import java.util.Arrays;
import java.util.Collections;
import java.util.Set;
import java.util.WeakHashMap;
import org.jspecify.annotations.Nullable;
import pgnfs.access.identity.Flavor;
import pgnfs.access.identity.Origin;
import pgnfs.base.Bytes;
import pgnfs.rpc.RpcConnection;
import pgnfs.state.Refusal;

/** A session's slots, which make each request run once (RFC 8881 2.10.6), and its connections. */
public final class Session {
  /**
   * A request's turn in a slot.
   *
   * @param isRetry whether the request has run before. If not, it holds the slot until it finishes
   * @param replay the reply that a retry had when it first ran, if that is kept
   */
  public record Turn(
      Session session,
      int slot,
      int sequence,
      boolean cacheThis,
      boolean isRetry,
      @Nullable Bytes replay) {
    Callback.Cause asCause() {
      return new Callback.Cause(session.id(), slot, sequence);
    }
  }

  /**
   * Tells a retry from another request that reuses its slot and number. So no reply goes to another
   * principal, or with less protection than it first had.
   *
   * @param request a hash of its operations, and of the user that it claims
   */
  public record Fingerprint(
      int request, @Nullable String principal, Flavor flavor, Origin.Channel channel) {}

  /** The result of CREATE_SESSION. */
  public record Grant(
      SessionId id, int sequence, Channel fore, Channel back, boolean hasBackChannel) {}

  private static final class Slot {
    int sequence;

    boolean busy;
    @Nullable Fingerprint fingerprint;
    @Nullable Bytes reply;
  }

  private final SessionId id;
  private final Client client;
  private final Channel fore;
  private final BackChannel back;

  // Guarded by this.
  private final Slot[] slots;
  private final Set<RpcConnection> connections = Collections.newSetFromMap(new WeakHashMap<>());

  Session(SessionId id, Client client, Channel fore, BackChannel back) {
    this.id = id;
    this.client = client;
    this.fore = fore;
    this.back = back;
    slots = new Slot[fore.slots()];
    Arrays.setAll(slots, index -> new Slot());
  }

  public SessionId id() {
    return id;
  }

  public Client client() {
    return client;
  }

  public Channel fore() {
    return fore;
  }

  public BackChannel back() {
    return back;
  }

  /** Takes a slot for a new request until {@link #finish}, or finds that the request is a retry. */
  public synchronized Turn begin(
      int index, int sequence, boolean cacheThis, Fingerprint fingerprint) {
    Refusal.check(index >= 0 && index < slots.length, Status.BADSLOT);
    Slot slot = slots[index];
    if (slot.fingerprint != null && sequence == slot.sequence) {
      Refusal.check(!slot.busy, Status.DELAY);
      Refusal.check(fingerprint.equals(slot.fingerprint), Status.SEQ_FALSE_RETRY);
      return new Turn(this, index, sequence, cacheThis, true, slot.reply);
    }
    Refusal.check(sequence == slot.sequence + 1, Status.SEQ_MISORDERED);
    Refusal.check(!slot.busy, Status.DELAY);
    slot.sequence = sequence;
    slot.fingerprint = fingerprint;

    slot.busy = true;
    slot.reply = null;
    return new Turn(this, index, sequence, cacheThis, false, null);
  }

  public synchronized void finish(int index, @Nullable Bytes reply) {
    slots[index].busy = false;
    slots[index].reply = reply;
  }

  public synchronized void bind(RpcConnection connection) {
    connections.add(connection);
  }

  synchronized boolean isBound(RpcConnection connection) {
    return connections.contains(connection);
  }
}
