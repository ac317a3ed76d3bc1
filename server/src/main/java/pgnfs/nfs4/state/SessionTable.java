package pgnfs.nfs4.state;

import java.util.Collection;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import pgnfs.state.Refusal;

/** The sessions, and the memory that their slots may take. Changed under {@link Clients}. */
final class SessionTable {
  /** Every session gets these, so that late clients are slower at worst, and not refused. */
  private static final int FREE_SLOTS = 4;

  /** A session gets at most this fraction of the memory that is left. */
  private static final int SHARES = 16;

  private final Map<SessionId, Session> sessions = new ConcurrentHashMap<>();
  private long freeBytes;

  SessionTable(StateLimits limits) {
    freeBytes = limits.slotBytes();
  }

  Collection<Session> all() {
    return sessions.values();
  }

  /** Needs no lock. */
  boolean contains(SessionId id) {
    return sessions.containsKey(id);
  }

  /** Needs no lock. */
  Session get(SessionId id) {
    return Refusal.present(sessions.get(id), Status.BADSESSION);
  }

  /** Returns the channel with as many slots as there is memory for. */
  Channel affordable(Channel wanted) {
    long extra = freeBytes / SHARES / Channel.MAX_CACHED_BYTES;
    return wanted.withSlots((int) Math.min(wanted.slots(), FREE_SLOTS + extra));
  }

  void add(Session session) {
    sessions.put(session.id(), session);
    session.client().sessions.add(session);
    freeBytes -= cost(session);
  }

  void remove(Session session) {
    if (sessions.remove(session.id(), session)) {
      session.client().sessions.remove(session);
      session.back().close();
      freeBytes += cost(session);
    }
  }

  private static long cost(Session session) {
    return (long) Math.max(0, session.fore().slots() - FREE_SLOTS) * Channel.MAX_CACHED_BYTES;
  }
}
