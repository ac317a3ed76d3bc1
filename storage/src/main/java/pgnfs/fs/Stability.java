package pgnfs.fs;

/** Whether written bytes survive a crash. */
public enum Stability {
  /** They may be lost until a commit, in which case the verifier changes. */
  UNSTABLE,
  STABLE
}
