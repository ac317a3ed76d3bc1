package pgnfs.rpc;

import pgnfs.fs.Bytes;
import pgnfs.fs.Caller;

/** Who a call says that it is from. Export rules decide what that is worth. */
public sealed interface Credential {
  int AUTH_NONE = 0;
  int AUTH_SYS = 1;

  /** AUTH_NONE (RFC 5531 10.1). */
  record None() implements Credential {}

  /** AUTH_SYS (RFC 5531 appendix A). */
  record Sys(Bytes machine, Caller claimed) implements Credential {}
}
