package pgnfs.nfs4.state;

import pgnfs.base.Bytes;

/**
 * What a client says of itself.
 *
 * @param name stays the same when it restarts
 * @param verifier changes when it restarts
 */
public record Identity(Bytes name, long verifier, Principal principal) {
  public Identity {
    name = name.compact();
  }
}
