package pgnfs.net;

import java.time.Duration;

/**
 * What the transport may hold, whatever clients send.
 *
 * @param totalBytes for all calls, and as much again for all replies
 * @param connectionBytes for one connection's calls, and as much again for its replies
 * @param recordBytes for one call
 */
public record Limits(int connections, long totalBytes, long connectionBytes, int recordBytes) {
  /** Calls in flight on one connection. It is half the workers, so one cannot occupy them all. */
  public static final int CONNECTION_CALLS = 64;

  /** Far more than there are cores, because a worker mostly waits for a group commit. */
  public static final int WORKERS = 2 * CONNECTION_CALLS;

  /** What a connection may hold outside the totals: in calls, in replies, and read ahead. */
  public static final int ALLOWANCE_BYTES = 8 << 10;

  /** What a call costs beside its bytes: its objects, and the header of its reply. */
  public static final int OVERHEAD_BYTES = 512;

  /** How long a client may take over one call or reply. */
  public static final Duration STALL = Duration.ofMinutes(5);

  /** The same, while other clients wait for the memory that it holds. */
  static final Duration CONTENDED_STALL = Duration.ofSeconds(3);

  /**
   * How long a connection may carry nothing. An NFSv4 client renews even the longest lease sooner.
   */
  public static final Duration IDLE = Duration.ofHours(2);
}
