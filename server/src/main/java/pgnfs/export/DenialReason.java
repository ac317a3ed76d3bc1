package pgnfs.export;

/** Why the rules refuse a call. The first that applies is given. */
public enum DenialReason {
  /** No rule is for its address and the volume. */
  RULE,
  /** The rule lacks {@code insecure}, and its origin is not privileged. */
  PORT,
  /** Its connection is not as the rule's {@code xprtsec=} says. */
  CHANNEL,
  /** Its flavor is not in the rule's {@code sec=}. */
  FLAVOR
}
