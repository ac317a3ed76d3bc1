package pgnfs.net;

import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;
import pgnfs.base.Bytes;

/**
 * Joins the fragments of one connection into records (RFC 5531 11).
 *
 * <p>Memory for a whole record is claimed at its first mark, so that half-received records cannot
 * wait for each other. It is allocated only as the bytes arrive.
 */
public final class RecordAssembler {
  /** The bit of a record mark that says that no fragment follows. */
  public static final int LAST_FRAGMENT = 1 << 31;

  /**
   * Few steps mean few copies, and only the last step reaches a size that G1 treats as humongous.
   */
  private static final int GROWTH = 4;

  private static final byte[] NO_BYTES = {};

  /** A whole record in an array of its own. Its taker must release {@code claim} bytes. */
  record Received(Bytes bytes, int claim) {}

  private final Budget.Share share;
  private final int maxRecordBytes;
  private int mark;
  private int markBytes;
  private int fragmentLeft;
  private int maxLength;
  private int claim;
  private byte[] array = NO_BYTES;
  private int length;

  RecordAssembler(Budget.Share share, int maxRecordBytes) {
    this.maxRecordBytes = maxRecordBytes;
    this.share = share;
  }

  /** Returns the next record, or null if the input has run out or memory has. */
  @Nullable Received next(ByteBuffer input) throws ProtocolException {
    while (readMark(input) && claimMemory()) {
      append(input, Math.min(fragmentLeft, input.remaining()));
      if (fragmentLeft > 0) {
        break;
      }
      markBytes = 0;
      if (isLastFragment()) {
        var record = new Received(Bytes.wrap(array).slice(0, length).compact(), claim);
        reset();
        return record;
      }
    }
    return null;
  }

  boolean lacksMemory() {
    return markBytes == Integer.BYTES && claim == 0;
  }

  boolean isHalfway() {
    return claim > 0;
  }

  /** Returns how many bytes of the present fragment are still to come. */
  int expected() {
    return fragmentLeft;
  }

  /** Gives up the record that was begun. */
  void discard() {
    if (claim > 0) {
      share.release(claim);
    }
    reset();
  }

  private void reset() {
    array = NO_BYTES;
    length = 0;
    claim = 0;
  }

  private boolean isLastFragment() {
    return (mark & LAST_FRAGMENT) != 0;
  }

  private boolean readMark(ByteBuffer input) throws ProtocolException {
    while (markBytes < Integer.BYTES && input.hasRemaining()) {
      mark = (mark << Byte.SIZE) | Byte.toUnsignedInt(input.get());
      if (++markBytes == Integer.BYTES) {
        fragmentLeft = mark & ~LAST_FRAGMENT;
        if (fragmentLeft > maxRecordBytes - length) {
          throw new ProtocolException("a record is too large");
        }
        maxLength = isLastFragment() ? length + fragmentLeft : maxRecordBytes;
      }
    }
    return markBytes == Integer.BYTES;
  }

  private boolean claimMemory() {
    if (claim == 0 && share.claimOrWait(maxLength + Limits.OVERHEAD_BYTES)) {
      claim = maxLength + Limits.OVERHEAD_BYTES;
    }
    return claim > 0;
  }

  private void append(ByteBuffer input, int count) {
    if (length + count > array.length) {
      int wanted = (length + count) * GROWTH;
      array = Arrays.copyOf(array, wanted > maxLength / GROWTH ? maxLength : wanted);
    }
    input.get(array, length, count);
    length += count;
    fragmentLeft -= count;
  }
}
