package pgnfs.observe;

import pgnfs.nfs4.state.DelegationCounts;

/**
 * What clients hold.
 *
 * @param clients NFSv4 clients that have a client id
 * @param locks byte ranges, of either version
 * @param lockWaiters requests for a lock that wait to hear that it is free
 */
public record StateCounts(
    int clients, int opens, int locks, int lockWaiters, DelegationCounts delegations) {
  public static final StateCounts NONE = new StateCounts(0, 0, 0, 0, DelegationCounts.NONE);
}
