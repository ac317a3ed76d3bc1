package pgnfs.lock;

import com.google.common.hash.Hashing;
import pgnfs.handle.FileHandle;

/**
 * A lock or a deny mode that a client reclaims.
 *
 * @param subject a fingerprint of the file, and of whether this is a lock or a deny mode. It is
 *     stored
 */
public record Claim(long subject, ByteRange range) {
  public static Claim ofLock(FileHandle file, ByteRange range) {
    return new Claim(fingerprint(file, false), range);
  }

  public static Claim ofDenyMode(FileHandle file) {
    return new Claim(fingerprint(file, true), ByteRange.ALL);
  }

  private static long fingerprint(FileHandle file, boolean isDenyMode) {
    return Hashing.farmHashFingerprint64()
        .newHasher()
        .putLong(file.volume().value())
        .putLong(file.inode().number())
        .putLong(file.inode().generation())
        .putBoolean(isDenyMode)
        .hash()
        .asLong();
  }
}
