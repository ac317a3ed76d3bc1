package pgnfs.nfs4.state;

/** How many delegations of each kind are out, and how many there have been since the start. */
public record DelegationCounts(int read, int write, long granted, long recalled, long revoked) {
  public static final DelegationCounts NONE = new DelegationCounts(0, 0, 0, 0, 0);
}
