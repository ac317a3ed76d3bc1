package pgnfs.nfs4j;

import com.google.common.base.Utf8;
import com.google.common.primitives.Ints;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import org.dcache.oncrpc4j.xdr.Xdr;
import pgnfs.base.Bytes;
import pgnfs.xdr.XdrException;
import pgnfs.xdr.XdrReader;
import pgnfs.xdr.XdrWriter;

/**
 * oncrpc4j's codec, redirected to ours. Lengths are then checked before anything is allocated, a
 * reply never shares its call's buffer, and padding is zero. The inherited buffer is empty, and the
 * inherited methods that nfs4j uses all end in these.
 */
final class Wire extends Xdr {
  private final XdrReader in;
  private final XdrWriter out;

  Wire(Bytes arguments, XdrWriter out) {
    super(new byte[0]);
    this.in = new XdrReader(arguments);
    this.out = out;
  }

  static String text(Bytes bytes) {
    return new String(bytes.toArray(), StandardCharsets.UTF_8);
  }

  @Override
  public int xdrDecodeInt() {
    return in.readInt();
  }

  @Override
  public long xdrDecodeLong() {
    return in.readLong();
  }

  @Override
  public int[] xdrDecodeIntVector() {
    return Ints.toArray(in.readList(Integer.MAX_VALUE, XdrReader::readInt));
  }

  @Override
  public byte[] xdrDecodeOpaque(int length) {
    return in.readFixed(length).toArray();
  }

  @Override
  public byte[] xdrDecodeDynamicOpaque() {
    return in.readOpaque().toArray();
  }

  @Override
  public ByteBuffer xdrDecodeByteBuffer() {
    return in.readOpaque().asBuffer();
  }

  /** Refuses what is not UTF-8, which would become another name on its way through a String. */
  @Override
  public String xdrDecodeString() {
    Bytes bytes = in.readOpaque();
    if (!Utf8.isWellFormed(bytes.toArray())) {
      throw new XdrException("a string is not UTF-8");
    }
    return text(bytes);
  }

  @Override
  public void xdrEncodeInt(int value) {
    out.writeInt(value);
  }

  @Override
  public void xdrEncodeLong(long value) {
    out.writeLong(value);
  }

  @Override
  public void xdrEncodeIntVector(int[] values) {
    out.writeInt(values.length);
    Arrays.stream(values).forEach(out::writeInt);
  }

  @Override
  public void xdrEncodeOpaque(byte[] bytes, int offset, int length) {
    out.writeFixed(Bytes.wrap(bytes).slice(offset, length));
  }

  /** Leaves the buffer's position, since a session may send the same result again. */
  @Override
  public void xdrEncodeByteBuffer(ByteBuffer buffer) {
    byte[] bytes = new byte[buffer.remaining()];
    buffer.duplicate().get(bytes);
    out.writeOpaque(Bytes.wrap(bytes));
  }
}
