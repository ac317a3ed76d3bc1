package pgnfs.nfs4.state;

/** The choices of {@code --delegations}. */
public enum DelegationMode {
  OFF,
  READ,
  /** Write delegations as well as read delegations. */
  WRITE
}
