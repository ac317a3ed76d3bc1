package pgnfs.net;

import java.net.InetAddress;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Memory that connections share. A connection that cannot get what it needs stops reading, and is
 * woken when it is worth trying again. The addresses that wait take turns, and each one's
 * connections are served in order.
 *
 * <p>The first few kilobytes of each share lie outside the total, so a small call never waits for
 * another client. And no address gets the last quarter of the total, so a large one never waits for
 * just one other. The budget's monitor guards its shares too.
 */
public final class Budget {
  private final Limits limits;

  /** The addresses that hold some of the total. */
  private final Map<InetAddress, Long> usedBy = new HashMap<>();

  private final FairQueue<Share> queue = new FairQueue<>();
  private long used;

  Budget(Limits limits) {
    this.limits = limits;
  }

  /** Opens a share. {@code wake} is called with the monitor held, so it must only signal. */
  Share newShare(InetAddress client, Runnable wake) {
    return new Share(client, wake);
  }

  private static long beyondAllowance(long bytes) {
    return Math.max(0, bytes - Limits.ALLOWANCE_BYTES);
  }

  /** Returns who is next, passing over an address that has all that it may. */
  private @Nullable Share next() {
    return queue.peek(share -> share.fitsItsAddress(share.extraFor(share.wanted)));
  }

  private void wakeNext() {
    Share next = next();
    if (next != null) {
      next.wakeIfWaiting();
    }
  }

  /** One connection's part: a number of claims, and their bytes. */
  public final class Share {
    private final InetAddress client;
    private final Runnable wake;
    private long held;
    private int claims;
    private int wanted;
    private boolean waiting;

    private Share(InetAddress client, Runnable wake) {
      this.client = client;
      this.wake = wake;
    }

    /** Claims the bytes if they can be had now. */
    public boolean tryClaim(int bytes) {
      synchronized (Budget.this) {
        long extra = extraFor(bytes);
        if (!hasOwnRoom(bytes) || (extra > 0 && !hasSharedRoom(extra))) {
          return false;
        }
        add(bytes);
        claims++;
        return true;
      }
    }

    /** Claims the bytes, or returns false and arranges to be woken. */
    public boolean claimOrWait(int bytes) {
      synchronized (Budget.this) {
        wanted = bytes;
        waiting = !tryClaim(bytes);
        if (waiting && hasOwnRoom(bytes)) {
          queue.add(client, this);
        } else {
          leaveLine();
        }
        return !waiting;
      }
    }

    public void release(int bytes) {
      synchronized (Budget.this) {
        add(-bytes);
        claims--;
        wakeIfWaiting();
        wakeNext();
      }
    }

    void leaveLine() {
      synchronized (Budget.this) {
        if (queue.remove(client, this)) {
          wakeNext();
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
        Set<Share> line = queue.lineOf(client);
        Share next = next();
        return beyondAllowance(held) > 0
            && (line.size() > (line.contains(this) ? 1 : 0)
                || (next != null && !next.equals(this)));
      }
    }

    private long extraFor(int bytes) {
      return beyondAllowance(held + bytes) - beyondAllowance(held);
    }

    private void add(int bytes) {
      long extra = extraFor(bytes);
      held += bytes;
      if (extra != 0) {
        used += extra;
        usedBy.merge(client, extra, (before, more) -> before + more == 0 ? null : before + more);
      }
    }

    private boolean hasOwnRoom(int bytes) {
      return claims == 0
          || (claims < Limits.CONNECTION_CALLS && held + bytes <= limits.connectionBytes());
    }

    private boolean fitsItsAddress(long extra) {
      Long has = usedBy.get(client);
      return has == null || has + extra <= limits.totalBytes() / 4 * 3;
    }

    private boolean hasSharedRoom(long extra) {
      Share next = next();
      return (next == null ? queue.lineOf(client).isEmpty() : next.equals(this))
          && fitsItsAddress(extra)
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
