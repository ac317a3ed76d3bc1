package pgnfs.fs;

/** How clients come to a volume. */
public enum Admission {
  BY_NAME,
  /** It is a claim, which only its {@link MountKey} finds. */
  BY_KEY,
  /** It was a claim, and stays only for its snapshots. To clients it is deleted. */
  CLOSED
}
