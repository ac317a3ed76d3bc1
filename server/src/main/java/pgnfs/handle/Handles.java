package pgnfs.handle;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.Objects.requireNonNull;

import com.google.common.collect.BiMap;
import com.google.common.collect.ImmutableBiMap;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import pgnfs.base.Bytes;
import pgnfs.fs.FsError;
import pgnfs.fs.FsException;
import pgnfs.fs.InodeId;
import pgnfs.fs.View;
import pgnfs.fs.VolumeId;

/**
 * Encodes and verifies handles. Clients keep them for as long as they stay mounted, so every later
 * release must accept this layout, which docs/protocols.md describes.
 */
public final class Handles {
  private static final int VERSION = 1;

  /** The number of each kind of view. Only the past has more fields than the live tree. */
  private static final BiMap<View.Kind, Integer> KINDS =
      ImmutableBiMap.of(View.Kind.LIVE, 0, View.Kind.SNAPSHOTS, 2, View.Kind.PAST, 3);

  /** The length of a live file's handle. */
  public static final int LIVE_BYTES = 44;

  private static final int LIVE_MAC_BYTES = 16;

  /**
   * nfs4j leaves 50 of NFSv3's 64 bytes, and some clients need a multiple of four. So a handle into
   * the past has counters of 48 bits, and the shortest MAC that RFC 2104 5 recommends.
   */
  private static final int PAST_BYTES = 48;

  private static final int PAST_MAC_BYTES = 10;

  /** The kind of NFSv4's root, above the volumes. It has no fields, and grants nothing to sign. */
  private static final int ABOVE_VOLUMES = 1;

  public static final Bytes PSEUDO_ROOT = Bytes.wrap(new byte[] {VERSION, ABOVE_VOLUMES, 0, 0});

  private final Hmac hmac;

  public Handles(Bytes key) {
    hmac = new Hmac(key);
  }

  public Bytes encode(FileHandle file) {
    View view = file.inode().view();
    byte[] handle = new byte[lengthOf(view.kind())];
    ByteBuffer fields =
        ByteBuffer.wrap(handle).putInt(header(view.kind())).putLong(file.volume().value());
    fields.putLong(file.inode().generation());
    if (view.kind() == View.Kind.PAST) {
      putCounter(fields, file.inode().number());
      putCounter(fields, view.position());
      putCounter(fields, view.top());
    } else {
      fields.putLong(file.inode().number());
    }
    sign(view.kind(), handle);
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
    View.Kind kind = given.length < Integer.BYTES ? null : KINDS.inverse().get((int) given[1]);
    if (kind == null || given.length != lengthOf(kind) || fields.getInt() != header(kind)) {
      throw new BadHandle();
    }
    byte[] expected = given.clone();
    sign(kind, expected);
    if (!MessageDigest.isEqual(given, expected)) {
      throw new FsException(FsError.STALE);
    }
    var volume = new VolumeId(fields.getLong());
    long generation = fields.getLong();
    long number = kind == View.Kind.PAST ? getCounter(fields) : fields.getLong();
    View view =
        switch (kind) {
          case LIVE -> View.LIVE;
          case SNAPSHOTS -> View.SNAPSHOTS;
          case PAST -> View.past(getCounter(fields), getCounter(fields));
        };
    return new FileHandle(volume, new InodeId(number, generation, view));
  }

  private static int header(View.Kind kind) {
    return (VERSION << 24) | (requireNonNull(KINDS.get(kind)) << 16);
  }

  private static int lengthOf(View.Kind kind) {
    return kind == View.Kind.PAST ? PAST_BYTES : LIVE_BYTES;
  }

  /** At 30,000 new files or commits a second, a counter lasts for 290 years. */
  private static void putCounter(ByteBuffer fields, long counter) {
    checkArgument(counter >>> (Short.SIZE + Integer.SIZE) == 0, "%s exceeds 48 bits", counter);
    fields.putShort((short) (counter >>> Integer.SIZE)).putInt((int) counter);
  }

  private static long getCounter(ByteBuffer fields) {
    long high = Short.toUnsignedLong(fields.getShort());
    return (high << Integer.SIZE) | Integer.toUnsignedLong(fields.getInt());
  }

  private void sign(View.Kind kind, byte[] handle) {
    int macBytes = kind == View.Kind.PAST ? PAST_MAC_BYTES : LIVE_MAC_BYTES;
    int signed = handle.length - macBytes;
    System.arraycopy(hmac.of(handle, signed), 0, handle, signed, macBytes);
  }
}
