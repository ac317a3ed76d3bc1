package pgnfs.base;

import com.google.common.collect.Sets;
import com.google.common.hash.Hashing;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/** An immutable run of bytes, compared by content. Slices share their array. */
public final class Bytes implements Comparable<Bytes> {
  public static final Bytes EMPTY = wrap(new byte[0]);

  /** Bounds the memory that slices of other arrays keep alive. For one thread. */
  public static final class Keeper {
    private final Set<byte[]> kept = Sets.newIdentityHashSet();
    private long room;

    public Keeper(long room) {
      this.room = room;
    }

    /** Returns the slice itself if there is room for all of its array, and otherwise a copy. */
    public Bytes keep(Bytes slice) {
      if (slice.length == slice.array.length || kept.contains(slice.array)) {
        return slice;
      }
      if (slice.array.length > room) {
        return slice.compact();
      }
      room -= slice.array.length;
      kept.add(slice.array);
      return slice;
    }
  }

  private final byte[] array;
  private final int offset;
  private final int length;

  private Bytes(byte[] array, int offset, int length) {
    this.array = array;
    this.offset = offset;
    this.length = length;
  }

  /** Takes over the array, which the caller must not change afterwards. */
  public static Bytes wrap(byte[] array) {
    return new Bytes(array, 0, array.length);
  }

  public static Bytes utf8(String text) {
    return wrap(text.getBytes(StandardCharsets.UTF_8));
  }

  public static Bytes concat(List<Bytes> parts) {
    byte[] whole = new byte[parts.stream().mapToInt(Bytes::length).sum()];
    int at = 0;
    for (Bytes part : parts) {
      part.copyTo(whole, at);
      at += part.length;
    }
    return wrap(whole);
  }

  public int length() {
    return length;
  }

  public boolean isEmpty() {
    return length == 0;
  }

  public byte get(int index) {
    return array[offset + Objects.checkIndex(index, length)];
  }

  public boolean contains(byte value) {
    for (int i = offset; i < offset + length; i++) {
      if (array[i] == value) {
        return true;
      }
    }
    return false;
  }

  public Bytes slice(int from, int count) {
    Objects.checkFromIndexSize(from, count, length);
    return count == length ? this : new Bytes(array, offset + from, count);
  }

  /** Returns equal bytes that keep no larger array alive. */
  public Bytes compact() {
    return length == array.length ? this : wrap(toArray());
  }

  public void copyTo(byte[] target, int at) {
    System.arraycopy(array, offset, target, at, length);
  }

  public void copyTo(ByteBuffer target) {
    target.put(array, offset, length);
  }

  public void writeTo(OutputStream out) throws IOException {
    out.write(array, offset, length);
  }

  public byte[] toArray() {
    return Arrays.copyOfRange(array, offset, offset + length);
  }

  /** Returns a read-only view. */
  public ByteBuffer asBuffer() {
    return ByteBuffer.wrap(array, offset, length).slice().asReadOnlyBuffer();
  }

  public int crc32c() {
    var crc = new CRC32C();
    crc.update(array, offset, length);
    return (int) crc.getValue();
  }

  public Bytes sha256() {
    return wrap(Hashing.sha256().hashBytes(array, offset, length).asBytes());
  }

  public String toHex() {
    return HexFormat.of().formatHex(array, offset, offset + length);
  }

  @Override
  public int compareTo(Bytes other) {
    return Arrays.compareUnsigned(
        array, offset, offset + length, other.array, other.offset, other.offset + other.length);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Bytes bytes && length == bytes.length && compareTo(bytes) == 0;
  }

  @Override
  public int hashCode() {
    return crc32c();
  }

  /** Shows printable ASCII as it is and escapes the rest, so the result is safe in a log. */
  @Override
  public String toString() {
    var text = new StringBuilder();
    for (int i = 0; i < length; i++) {
      byte b = get(i);
      if (b >= ' ' && b < 0x7f && b != '\\') {
        text.append((char) b);
      } else {
        text.append("\\x").append(HexFormat.of().toHexDigits(b));
      }
    }
    return text.toString();
  }
}
