package pgnfs.wire;

import java.util.function.Function;
import pgnfs.base.Bytes;
import pgnfs.xdr.XdrReader;
import pgnfs.xdr.XdrWriter;

/** One NFSv4 operation: its encoded arguments, and how to read its results. */
public record Op<T>(int code, Bytes arguments, Function<XdrReader, T> results) {
  /** An operation whose results are a fixed number of bytes. */
  public static Op<Bytes> of(int code, int resultBytes, Object... arguments) {
    return of(code, in -> in.readFixed(resultBytes), arguments);
  }

  static <T> Op<T> of(int code, Function<XdrReader, T> results, Object... arguments) {
    return new Op<>(code, xdr(arguments), results);
  }

  /** Encodes values by their types. Bytes are taken to be encoded already. */
  public static Bytes xdr(Object... values) {
    var out = new XdrWriter();
    for (Object value : values) {
      if (value instanceof Integer number) {
        out.writeInt(number);
      } else if (value instanceof Long number) {
        out.writeLong(number);
      } else if (value instanceof Boolean flag) {
        out.writeBoolean(flag);
      } else if (value instanceof String text) {
        out.writeString(text);
      } else if (value instanceof Stateid id) {
        out.writeInt(id.seqid()).writeFixed(id.other());
      } else if (value instanceof Fattr attributes) {
        out.writeFixed(Fattr.bitmap(attributes.mask())).writeOpaque(attributes.values());
      } else {
        out.writeFixed((Bytes) value);
      }
    }
    return out.toBytes();
  }

  public static Bytes opaque(Bytes bytes) {
    return new XdrWriter().writeOpaque(bytes).toBytes();
  }
}
