package pgnfs.fs;

import org.jspecify.annotations.Nullable;

/** Grants and recalls the delegations of one volume's files. */
public interface Delegator {
  /**
   * Delegates a regular file that the caller holds, and holds it too until the result is closed. It
   * never waits.
   *
   * @param file as the client is to see it
   * @return null if the file has changed since, or if somebody may be using it in a way that
   *     conflicts
   */
  @Nullable Hold delegate(Attributes file, Delegation delegation);

  /** Like {@link #delegate}, for a delegation that an earlier process granted. It cannot fail. */
  Hold redelegate(InodeId file, Delegation delegation);

  /**
   * Recalls the delegations that conflict with a use of the file, and waits a little for them.
   *
   * @throws FsException with {@link FsError#BUSY} if one is still out
   */
  void recall(Caller caller, InodeId file, Delegation.Kind use);

  /** Grants no new delegation that conflicts with a use of the file until the result is closed. */
  Hold bar(InodeId file, Delegation.Kind use);
}
