package pgnfs.border;

import java.util.stream.Stream;

/** The outcomes that a crossing can have, with the numbers that NFSv3 and NFSv4 share. */
enum Verdict {
  OK(0),
  NOENT(2),
  ACCESS(13),
  XDEV(18),
  ROFS(30),
  STALE(70);

  private final int code;

  Verdict(int code) {
    this.code = code;
  }

  static Verdict of(int code) {
    return Stream.of(values())
        .filter(verdict -> verdict.code == code)
        .findAny()
        .orElseThrow(() -> new AssertionError("unexpected status " + code));
  }
}
