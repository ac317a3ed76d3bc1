package pgnfs.net;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.InetAddress;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import pgnfs.base.Bytes;
import pgnfs.rpc.RpcLimits;

/** Runs the assembler of records without a socket. */
public final class Records {
  private Records() {}

  /** Feeds a stream in steps. An empty record at the end stands for a refusal. */
  public static List<Bytes> assemble(Bytes stream, int step) {
    long ample = Long.MAX_VALUE / 4;
    Budget.Share share =
        new Budget(new Limits(1, ample, ample, RpcLimits.MAX_RECORD_BYTES))
            .newShare(InetAddress.getLoopbackAddress(), () -> {});
    var assembler = new RecordAssembler(share, RpcLimits.MAX_RECORD_BYTES);
    List<Bytes> records = new ArrayList<>();
    try {
      for (int at = 0; at < stream.length(); at += step) {
        ByteBuffer piece = stream.slice(at, Math.min(step, stream.length() - at)).asBuffer();
        for (var record = assembler.next(piece); record != null; record = assembler.next(piece)) {
          records.add(record.bytes());
          share.release(record.claim());
        }
      }
    } catch (ProtocolException e) {
      records.add(Bytes.EMPTY);
    }
    assembler.discard();
    assertThat(share.claims()).isZero();
    return records;
  }
}
