package pgnfs.handle;

import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import pgnfs.fs.Bytes;
import pgnfs.fs.FsError;
import pgnfs.fs.FsException;
import pgnfs.fs.InodeId;
import pgnfs.fs.VolumeId;

/**
 * Encodes and verifies handles. Clients keep them for as long as they stay mounted, so every later
 * release must accept this layout, which docs/protocols.md describes.
 */
public final class Handles {
  private static final int VERSION = 1;

  /** The kind of a file in the live tree. Another kind may have more fields before its MAC. */
  private static final int LIVE = 0;

  private static final int LIVE_HEADER = (VERSION << 24) | (LIVE << 16);
  private static final int BODY_BYTES = Integer.BYTES + 3 * Long.BYTES;
  private static final int MAC_BYTES = 16;
  private static final String ALGORITHM = "HmacSHA256";

  /** The length of a live file's handle. */
  public static final int LIVE_BYTES = BODY_BYTES + MAC_BYTES;

  /** The kind of NFSv4's root, above the volumes. It has no fields, and grants nothing to sign. */
  private static final int ABOVE_VOLUMES = 1;

  public static final Bytes PSEUDO_ROOT = Bytes.wrap(new byte[] {VERSION, ABOVE_VOLUMES, 0, 0});

  /** Setting up a Mac costs more than using one, and one cannot be shared. */
  @SuppressWarnings("ThreadLocalUsage") // The key belongs to the instance.
  private final ThreadLocal<Mac> macs;

  public Handles(Bytes key) {
    var secret = new SecretKeySpec(key.toArray(), ALGORITHM);
    macs = ThreadLocal.withInitial(() -> newMac(secret));
  }

  public Bytes encode(FileHandle file) {
    byte[] handle = new byte[LIVE_BYTES];
    ByteBuffer.wrap(handle)
        .putInt(LIVE_HEADER)
        .putLong(file.volume().value())
        .putLong(file.inode().number())
        .putLong(file.inode().generation());
    sign(handle);
    return Bytes.wrap(handle);
  }

  /**
   * Returns what a handle names.
   *
   * @throws BadHandle if it has the wrong form
   * @throws FsException STALE if its MAC is wrong. An honest client has such handles once the
   *     database has been replaced, and that error makes it look its files up again
   */
  public FileHandle decode(Bytes handle) {
    byte[] given = handle.toArray();
    ByteBuffer fields = ByteBuffer.wrap(given);
    if (given.length != LIVE_BYTES || fields.getInt() != LIVE_HEADER) {
      throw new BadHandle();
    }
    byte[] expected = given.clone();
    sign(expected);
    if (!MessageDigest.isEqual(given, expected)) {
      throw new FsException(FsError.STALE);
    }
    return new FileHandle(
        new VolumeId(fields.getLong()), new InodeId(fields.getLong(), fields.getLong()));
  }

  private void sign(byte[] handle) {
    Mac mac = macs.get();
    mac.update(handle, 0, BODY_BYTES);
    System.arraycopy(mac.doFinal(), 0, handle, BODY_BYTES, MAC_BYTES);
  }

  private static Mac newMac(SecretKeySpec secret) {
    try {
      Mac mac = Mac.getInstance(ALGORITHM);
      mac.init(secret);
      return mac;
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException("Every Java runtime has " + ALGORITHM + ".", e);
    }
  }
}
