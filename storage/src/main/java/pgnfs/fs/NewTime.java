package pgnfs.fs;

import java.time.Instant;

/** A time to set. */
public sealed interface NewTime {
  NewTime NOW = new Now();

  /** The server's time, which anybody who may write to the file can set. */
  record Now() implements NewTime {}

  /** A time that only the owner can set. It is clamped to the years 1677 to 2262. */
  record At(Instant instant) implements NewTime {}
}
