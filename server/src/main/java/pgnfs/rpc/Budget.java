package pgnfs.rpc;

import java.util.LinkedHashSet;
import java.util.Set;

/**
 * Memory that connections share. A connection that cannot get what it needs stops reading, and is
 * woken when it is worth trying again. Those that wait for the total are served in order.
 *
 * <p>The first few kilobytes of each share lie outside the total, so a small call never waits for
 * another client. The budget's monitor guards its shares too.
 */
final class Budget {
  private final RpcLimits limits;
  private final Set<Share> line = new LinkedHashSet<>();
  private long used;

  Budget(RpcLimits limits) {
    this.limits = limits;
  }

  /** Opens a share. {@code wake} is called with the monitor held, so it must only signal. */
  Share newShare(Runnable wake) {
    return new Share(wake);
  }

  private static long beyondAllowance(long bytes) {
    return Math.max(0, bytes - RpcLimits.ALLOWANCE_BYTES);
  }

  private void wakeFirst() {
    if (!line.isEmpty()) {
      line.iterator().next().wakeIfWaiting();
    }
  }

  /** One connection's part: a number of claims, and their bytes. */
  final class Share {
    private final Runnable wake;
    private long held;
    private int claims;
    private boolean waiting;

    private Share(Runnable wake) {
      this.wake = wake;
    }

    boolean tryClaim(int bytes) {
      synchronized (Budget.this) {
        long extra = beyondAllowance(held + bytes) - beyondAllowance(held);
        if (!hasOwnRoom(bytes) || (extra > 0 && !hasSharedRoom(extra))) {
          return false;
        }
        used += extra;
        held += bytes;
        claims++;
        return true;
      }
    }

    /** Claims the bytes, or returns false and arranges to be woken. */
    boolean claimOrWait(int bytes) {
      synchronized (Budget.this) {
        waiting = !tryClaim(bytes);
        if (waiting && hasOwnRoom(bytes)) {
          line.add(this);
        } else {
          leaveLine();
        }
        return !waiting;
      }
    }

    void release(int bytes) {
      synchronized (Budget.this) {
        used -= beyondAllowance(held) - beyondAllowance(held - bytes);
        held -= bytes;
        claims--;
        wakeIfWaiting();
        wakeFirst();
      }
    }

    void leaveLine() {
      synchronized (Budget.this) {
        if (!line.isEmpty() && line.remove(this)) {
          wakeFirst();
        }
      }
    }

    int claims() {
      synchronized (Budget.this) {
        return claims;
      }
    }

    /** Tells whether another connection waits for memory of which this one holds some. */
    boolean isInTheWay() {
      synchronized (Budget.this) {
        return beyondAllowance(held) > 0 && line.size() > (line.contains(this) ? 1 : 0);
      }
    }

    private boolean hasOwnRoom(int bytes) {
      return claims == 0
          || (claims < RpcLimits.CONNECTION_CALLS && held + bytes <= limits.connectionBytes());
    }

    private boolean hasSharedRoom(long extra) {
      return (line.isEmpty() || line.iterator().next().equals(this))
          && (used == 0 || used + extra <= limits.totalBytes());
    }

    private void wakeIfWaiting() {
      if (waiting) {
        waiting = false;
        wake.run();
      }
    }
  }
}
