package pgnfs.nlm;

import pgnfs.state.Refusal;

/** The values of nlm4_stats that this server gives. */
public enum Status implements Refusal.Code {
  GRANTED(0),
  DENIED(1),
  DENIED_NOLOCKS(2),
  BLOCKED(3),
  DENIED_GRACE_PERIOD(4),
  ROFS(6),
  STALE_FH(7),
  FBIG(8),
  FAILED(9);

  private final int code;

  Status(int code) {
    this.code = code;
  }

  @Override
  public int code() {
    return code;
  }
}
