package pgnfs.nfs4;

import java.util.Set;

/** An operation's number, and what the COMPOUND loop must know of it. */
record Operation(int code, Set<Trait> traits) {
  static final int CLOSE = 4;
  static final int LOCKU = 14;
  static final int DELEGRETURN = 8;
  static final int SAVEFH = 32;
  static final int SETATTR = 34;
  static final int BIND_CONN_TO_SESSION = 41;
  static final int SEQUENCE = 53;
  static final int ILLEGAL = 10_044;

  /** What the COMPOUND loop checks or does for an operation. */
  enum Trait {
    /** It needs a current file. */
    CURRENT,
    /** It needs a saved file too. */
    SAVED,
    /** It changes the current file, so its export must be writable. */
    WRITES,
    /** In version 4.0, nothing but the duplicate request cache keeps it from running twice. */
    ONCE,
    /** Storage records its request, so that it runs once across a crash or a takeover too. */
    RECORDED,
    /**
     * It needs no state and changes nothing, so it may run beside a recorded one with no session.
     */
    STATELESS,
    /** It belongs to version 4.0 alone. */
    ONLY_40,
    /** It may follow the putting of a file whose rule asks for another flavor. */
    NEGOTIATES,

    /** It may be sent alone, with no SEQUENCE before it. */
    SESSIONLESS
  }

  boolean has(Trait trait) {
    return traits.contains(trait);
  }
}
