package pgnfs.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Optional;
import pgnfs.base.Bytes;
import pgnfs.wire.Op;
import pgnfs.xdr.XdrException;
import pgnfs.xdr.XdrReader;
import pgnfs.xdr.XdrWriter;

/**
 * Reads any bytes as the types that they themselves name. What can be read is written back the
 * same.
 */
public final class XdrTarget {
  static final List<Bytes> SEEDS =
      List.of(Op.xdr(0, 7, 1, 8L, 2, true, 3, "text", 4, 2, 5, 6, 5, true, "maybe"));

  private XdrTarget() {}

  public static void fuzzerTestOneInput(byte[] input) {
    var in = new XdrReader(Bytes.wrap(input));
    var out = new XdrWriter();
    try {
      while (in.remaining() > 0) {
        copyValue(in, out);
        assertThat(out.position()).isEqualTo(input.length - in.remaining());
      }
    } catch (XdrException e) {
      return;
    }
    byte[] written = out.toBytes().toArray();
    for (int i = 0; i < input.length; i++) {
      // Padding is written as zeros, whatever was read.
      assertThat(written[i] == input[i] || (written[i] == 0 && i % Integer.BYTES > 0)).isTrue();
    }
  }

  private static void copyValue(XdrReader in, XdrWriter out) {
    int type = in.readAtMost(5);
    out.writeInt(type);
    switch (type) {
      case 0 -> out.writeInt(in.readInt());
      case 1 -> out.writeLong(in.readLong());
      case 2 -> out.writeBoolean(in.readBoolean());
      case 3 -> out.writeOpaque(in.readPayload());
      case 4 -> {
        List<Integer> numbers = in.readList(Integer.MAX_VALUE, XdrReader::readInt);
        out.writeInt(numbers.size());
        numbers.forEach(out::writeInt);
      }
      default -> {
        Bytes value = in.readOptional(XdrReader::readOpaque);
        out.writeBoolean(value != null);
        Optional.ofNullable(value).ifPresent(bytes -> out.writeOpaque(List.of(bytes)));
      }
    }
  }
}
