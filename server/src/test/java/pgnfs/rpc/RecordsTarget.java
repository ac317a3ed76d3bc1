package pgnfs.rpc;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import pgnfs.base.Bytes;
import pgnfs.net.Records;
import pgnfs.wire.Op;
import pgnfs.wire.RpcClient;
import pgnfs.xdr.XdrException;
import pgnfs.xdr.XdrReader;

/**
 * Any stream gives the same records however it is cut, their headers parse or are refused, and no
 * memory stays claimed.
 */
public final class RecordsTarget {
  private static final Bytes CALL =
      Op.xdr(7, 0, 2, 100_003, 3, 1, 1, 28, 0, "host", 0, 0, 1, 5, 0, 0);

  public static final List<Bytes> SEEDS =
      List.of(
          Op.xdr(3, RpcClient.record(CALL), RpcClient.record(CALL)),
          Op.xdr(1, 8, CALL.slice(0, 8), RpcClient.record(CALL.slice(8, CALL.length() - 8))));

  private RecordsTarget() {}

  public static void fuzzerTestOneInput(byte[] input) {
    if (input.length < Integer.BYTES) {
      return;
    }
    Bytes stream = Bytes.wrap(input).slice(Integer.BYTES, input.length - Integer.BYTES);
    List<Bytes> records = Records.assemble(stream, Math.max(1, stream.length()));
    assertThat(Records.assemble(stream, 1 + Byte.toUnsignedInt(input[3]))).isEqualTo(records);
    for (Bytes record : records) {
      try {
        var in = new XdrReader(record);
        int xid = (int) (in.readLong() >> Integer.SIZE);
        assertThat(CallHeader.read(record, xid, in).unsignedCredential()).isNotNull();
      } catch (XdrException | RpcError e) {
        assertThat(RpcError.of(e).name()).isNotEqualTo("SYSTEM_ERR");
      }
    }
  }
}
