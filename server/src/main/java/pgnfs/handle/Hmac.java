package pgnfs.handle;

import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.util.Arrays;
import pgnfs.base.Bytes;

/**
 * HMAC-SHA256 that hashes its two padded keys once, as RFC 2104 4 suggests. The JDK's does that for
 * each message, which doubles the cost of one as short as a handle, and a listing signs a handle
 * for each entry.
 */
final class Hmac {
  private static final int BLOCK_BYTES = 64;

  // Never used but to be cloned, so any thread may.
  private final MessageDigest inner;
  private final MessageDigest outer;

  Hmac(Bytes key) {
    byte[] block =
        Arrays.copyOf((key.length() > BLOCK_BYTES ? key.sha256() : key).toArray(), BLOCK_BYTES);
    inner = startedWith(block, 0x36);
    outer = startedWith(block, 0x5c);
  }

  /** Returns the code of the first bytes of an array. */
  byte[] of(byte[] message, int length) {
    MessageDigest first = copyOf(inner);
    first.update(message, 0, length);
    return copyOf(outer).digest(first.digest());
  }

  private static MessageDigest startedWith(byte[] key, int pad) {
    try {
      MessageDigest digest = MessageDigest.getInstance("SHA-256");
      for (byte b : key) {
        digest.update((byte) (b ^ pad));
      }
      return digest;
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException("Every Java runtime has SHA-256.", e);
    }
  }

  private static MessageDigest copyOf(MessageDigest digest) {
    try {
      return (MessageDigest) digest.clone();
    } catch (CloneNotSupportedException e) {
      throw new IllegalStateException("This runtime's SHA-256 cannot be copied.", e);
    }
  }
}
