package pgnfs.xdr;

import com.google.common.primitives.Ints;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import pgnfs.base.Bytes;

/**
 * Decodes one message. Every length is checked against its limit and against the bytes that are
 * left before anything is allocated, and a failed check is an {@link XdrException}.
 *
 * <p>Unsigned numbers are returned in the signed type of the same width, with all their bits.
 */
public final class XdrReader {
  private final Bytes message;
  private int position;

  public XdrReader(Bytes message) {
    this.message = message;
  }

  public int remaining() {
    return message.length() - position;
  }

  public int readInt() {
    int at = advance(Integer.BYTES);
    return Ints.fromBytes(
        message.get(at), message.get(at + 1), message.get(at + 2), message.get(at + 3));
  }

  public long readLong() {
    long high = readInt();
    return (high << Integer.SIZE) | Integer.toUnsignedLong(readInt());
  }

  public boolean readBoolean() {
    return readAtMost(1) == 1;
  }

  /** Reads a length, or the value of an enum, that must lie between zero and {@code max}. */
  public int readAtMost(int max) {
    int value = readInt();
    if (value < 0 || value > max) {
      throw new XdrException(Integer.toUnsignedString(value) + " exceeds the limit of " + max);
    }
    return value;
  }

  /** Reads opaque data of a fixed length. The result is a view that keeps the message alive. */
  public Bytes readFixed(int length) {
    return message.slice(advance(length + (long) XdrWriter.padding(length)), length);
  }

  /** Reads opaque data or a string. The result is a view that keeps the message alive. */
  public Bytes readOpaque(int maxLength) {
    return readFixed(readAtMost(maxLength));
  }

  /** Reads opaque data or a string whose only limit is the end of the message. */
  public Bytes readOpaque() {
    return readOpaque(Integer.MAX_VALUE);
  }

  /**
   * Reads opaque data that will outlive the call, such as a WRITE's. Data that is nearly the whole
   * message takes over the message's array, which is never used again, and other data is copied.
   */
  public Bytes readPayload() {
    Bytes data = readOpaque();
    return message.length() - data.length() <= data.length() / 64 ? data : data.compact();
  }

  /** Reads an optional value (RFC 4506 4.19). */
  public <T> @Nullable T readOptional(Function<XdrReader, T> value) {
    return readBoolean() ? value.apply(this) : null;
  }

  /** Reads an array of variable length. */
  public <T> List<T> readList(int maxCount, Function<XdrReader, T> element) {
    int count = readAtMost(Math.min(maxCount, remaining() / Integer.BYTES));
    var list = new ArrayList<T>(count);
    for (int i = 0; i < count; i++) {
      list.add(element.apply(this));
    }
    return list;
  }

  /** Returns what has not been read yet, without consuming it. */
  public Bytes rest() {
    return message.slice(position, remaining());
  }

  private int advance(long count) {
    if (count > remaining()) {
      throw new XdrException("the message ends early");
    }
    int start = position;
    position += (int) count;
    return start;
  }
}
