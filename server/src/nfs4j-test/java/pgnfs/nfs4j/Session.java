package pgnfs.nfs4j;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.List;
import java.util.function.Consumer;
import pgnfs.fs.Bytes;
import pgnfs.wire.Nfs3Client;
import pgnfs.wire.RpcClient;
import pgnfs.xdr.XdrReader;
import pgnfs.xdr.XdrWriter;

/** An NFSv4.2 client with one slot, which either engine accepts. */
final class Session {
  static final int GRACE = 10_013;
  static final int NO_GRACE = 10_033;

  private final RpcClient rpc;
  private final long clientId;
  private final Bytes id;
  private int sequence;

  Session(RpcClient rpc, String name) throws IOException {
    this.rpc = rpc;
    XdrReader greeted =
        alone(42, out -> out.writeLong(1).writeString(name).writeFixed(RpcClient.words(0, 0, 0)));
    clientId = greeted.readLong();
    Bytes channel = RpcClient.words(0, 1 << 20, 1 << 20, 4096, 16, 1, 0);
    XdrReader created =
        alone(
            43,
            out ->
                out.writeLong(clientId)
                    .writeInt(greeted.readInt())
                    .writeInt(0)
                    .writeFixed(channel)
                    .writeFixed(channel)
                    .writeFixed(RpcClient.words(0x4000_0000, 1, 0)));
    id = created.readFixed(16);
  }

  /** Runs one operation on a file, and returns its results from its status on. */
  XdrReader on(Bytes handle, int code, Consumer<XdrWriter> arguments) throws IOException {
    XdrReader reply =
        compound(
            3,
            out -> {
              out.writeInt(53).writeFixed(id).writeFixed(RpcClient.words(++sequence, 0, 0, 0));
              arguments.accept(out.writeInt(22).writeOpaque(handle).writeInt(code));
            });
    succeeded(reply, 53).readFixed(36);
    assertThat(succeeded(reply, 22).readInt()).isEqualTo(code);
    return reply;
  }

  void completeReclaim(Bytes handle) throws IOException {
    assertThat(on(handle, 58, out -> out.writeBoolean(false)).readInt()).isZero();
  }

  XdrReader open(Bytes file) throws IOException {
    return open(file, RpcClient.words(4));
  }

  XdrReader reclaim(Bytes file) throws IOException {
    return open(file, RpcClient.words(1, 0));
  }

  private XdrReader open(Bytes file, Bytes claim) throws IOException {
    return on(
        file,
        18,
        out ->
            out.writeFixed(RpcClient.words(0, 3, 0))
                .writeLong(clientId)
                .writeString("owner")
                .writeInt(0)
                .writeFixed(claim));
  }

  private XdrReader alone(int code, Consumer<XdrWriter> arguments) throws IOException {
    return succeeded(compound(1, out -> arguments.accept(out.writeInt(code))), code);
  }

  private XdrReader compound(int count, Consumer<XdrWriter> operations) throws IOException {
    XdrReader reply =
        rpc.call(
            Nfs3Client.NFS,
            4,
            1,
            out -> operations.accept(out.writeInt(0).writeInt(2).writeInt(count)));
    reply.readFixed(3 * Integer.BYTES); // The status, the empty tag and the count.
    return reply;
  }

  private static XdrReader succeeded(XdrReader reply, int code) {
    assertThat(List.of(reply.readInt(), reply.readInt())).containsExactly(code, 0);
    return reply;
  }
}
