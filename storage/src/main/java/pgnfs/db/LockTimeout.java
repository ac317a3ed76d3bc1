package pgnfs.db;

import java.time.Duration;

/** Bounds the waits of a call that is a transaction of its own. */
public final class LockTimeout {
  private LockTimeout() {}

  /**
   * Returns a query whose first column is the call's result. The timeout ends with the call, since
   * a commit that notifies must wait for a lock that every program on the server shares.
   */
  public static String around(String call, Duration limit) {
    return "SELECT %s, set_config('lock_timeout', '0', true) FROM set_config('lock_timeout', '%d', true)"
        .formatted(call, limit.toMillis());
  }
}
