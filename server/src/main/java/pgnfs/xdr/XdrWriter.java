package pgnfs.xdr;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import pgnfs.base.Bytes;

/**
 * Encodes one message. Large runs of bytes are kept by reference, so file contents are not copied
 * until they go to the socket. Positions count all bytes, copied or not.
 */
public final class XdrWriter {
  /** Below this many bytes, a copy is cheaper than gathering a message from several buffers. */
  private static final int MIN_SHARED_BYTES = 16 << 10;

  /** The same, for a message that is gathered in any case. */
  private static final int MIN_SHARED_PART_BYTES = 1 << 10;

  /** Holds most replies without growing. */
  private static final int INITIAL_BYTES = 320;

  /** Bytes that start at {@code position}, and belong before {@code index} of the own buffer. */
  private record Shared(int position, int index, Bytes bytes) {}

  private final List<Shared> shared = new ArrayList<>();
  private ByteBuffer own = ByteBuffer.allocate(INITIAL_BYTES);
  private int sharedBytes;

  /** Returns the encoded size of opaque data or a string of the given length. */
  public static int opaqueSize(int length) {
    return Integer.BYTES + length + padding(length);
  }

  static int padding(int length) {
    return -length & 3;
  }

  /** Returns the number of bytes written, which is also a mark for {@link #rewind}. */
  public int position() {
    return own.position() + sharedBytes;
  }

  /** Forgets all that was written after the mark. */
  public void rewind(int mark) {
    while (!shared.isEmpty() && shared.get(shared.size() - 1).position() >= mark) {
      sharedBytes -= shared.remove(shared.size() - 1).bytes().length();
    }
    own.position(mark - sharedBytes);
  }

  /** Leaves room for an int that is not known yet, and returns its position for {@link #patch}. */
  public int reserveInt() {
    int position = position();
    writeInt(0);
    return position;
  }

  public void patch(int position, int value) {
    own.putInt(ownIndex(position), value);
  }

  /** Reads back an int that was written. */
  public int intAt(int position) {
    return own.getInt(ownIndex(position));
  }

  public XdrWriter writeInt(int value) {
    room(Integer.BYTES).putInt(value);
    return this;
  }

  public XdrWriter writeLong(long value) {
    room(Long.BYTES).putLong(value);
    return this;
  }

  public XdrWriter writeBoolean(boolean value) {
    return writeInt(value ? 1 : 0);
  }

  /** Writes opaque data of a fixed length. */
  public XdrWriter writeFixed(Bytes bytes) {
    append(bytes, MIN_SHARED_BYTES);
    return pad(bytes.length());
  }

  public XdrWriter writeOpaque(Bytes bytes) {
    return writeInt(bytes.length()).writeFixed(bytes);
  }

  /** Writes the parts as one piece of opaque data. */
  public XdrWriter writeOpaque(List<Bytes> parts) {
    int length = 0;
    for (Bytes part : parts) {
      length += part.length();
    }
    writeInt(length);
    for (Bytes part : parts) {
      append(part, length < MIN_SHARED_BYTES ? MIN_SHARED_BYTES : MIN_SHARED_PART_BYTES);
    }
    return pad(length);
  }

  public XdrWriter writeString(String text) {
    return writeOpaque(Bytes.utf8(text));
  }

  /** Returns views of the message's pieces, in order. They are valid until the next change. */
  public List<ByteBuffer> toBuffers() {
    var buffers = new ArrayList<ByteBuffer>(2 * shared.size() + 1);
    int from = 0;
    for (Shared run : shared) {
      if (run.index() > from) {
        buffers.add(own.slice(from, run.index() - from));
      }
      buffers.add(run.bytes().asBuffer());
      from = run.index();
    }
    if (own.position() > from) {
      buffers.add(own.slice(from, own.position() - from));
    }
    return buffers;
  }

  /** Returns a copy of the message. */
  public Bytes toBytes() {
    byte[] copy = new byte[position()];
    toBuffers().forEach(ByteBuffer.wrap(copy)::put);
    return Bytes.wrap(copy);
  }

  private int ownIndex(int position) {
    int index = position;
    for (Shared run : shared) {
      if (run.position() < position) {
        index -= run.bytes().length();
      }
    }
    return index;
  }

  private void append(Bytes bytes, int leastShared) {
    if (bytes.length() < leastShared) {
      bytes.copyTo(room(bytes.length()));
    } else {
      shared.add(new Shared(position(), own.position(), bytes));
      sharedBytes += bytes.length();
    }
  }

  private XdrWriter pad(int length) {
    // After a rewind the buffer holds old bytes, so the zeros have to be written.
    for (int i = padding(length); i > 0; i--) {
      room(1).put((byte) 0);
    }
    return this;
  }

  private ByteBuffer room(int count) {
    if (own.remaining() < count) {
      int capacity = Math.max(2 * own.capacity(), own.position() + count + Long.BYTES);
      own = ByteBuffer.allocate(capacity).put(own.flip());
    }
    return own;
  }
}
