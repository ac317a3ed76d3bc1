package pgnfs.nfs4;

import java.util.Set;
import pgnfs.xdr.XdrReader;

/**
 * A row of the table of operations.
 *
 * @param decoder reads the arguments, given the minor version
 */
record Operation(int code, Set<Trait> traits, Decoder decoder) {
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
    /** It belongs to version 4.0 alone. */
    ONLY_40,
    /** It may follow the putting of a file whose rule asks for another flavor. */
    NEGOTIATES,

    /** It may be sent alone, with no SEQUENCE before it. */
    SESSIONLESS
  }

  /** Reads an operation's arguments. */
  interface Decoder {
    Action decode(XdrReader in, int minorVersion);
  }

  boolean has(Trait trait) {
    return traits.contains(trait);
  }
}
