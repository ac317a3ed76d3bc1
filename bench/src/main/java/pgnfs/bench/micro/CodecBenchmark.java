package pgnfs.bench.micro;

import static com.google.common.base.Verify.verify;

import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import pgnfs.base.Bytes;
import pgnfs.bench.rig.Contents;
import pgnfs.fs.InodeId;
import pgnfs.fs.VolumeId;
import pgnfs.handle.FileHandle;
import pgnfs.handle.Handles;
import pgnfs.nfs4.DecodedRequest;
import pgnfs.nfs4.Request;
import pgnfs.nfs4.state.Status;
import pgnfs.xdr.XdrReader;
import pgnfs.xdr.XdrWriter;

/** What most calls spend on handles, and on the decoding of a COMPOUND. */
@State(Scope.Thread)
public class CodecBenchmark {
  private static final int GETATTR = 9;
  private static final int PUTFH = 22;
  private static final int READ = 25;
  private static final int SEQUENCE = 53;

  private final Handles handles = new Handles(Contents.random(32).piece(0));
  private final FileHandle file =
      new FileHandle(new VolumeId(7), new InodeId(123_456, 987_654_321));
  private final Bytes handle = handles.encode(file);
  private final Bytes compound = compound(handle);

  @Setup
  public void check() {
    verify(decodeHandle().equals(file), "the handle names another file");
    verify(
        decodeCompound().steps().stream().filter(part -> part.status() == Status.OK).count() == 4,
        "the COMPOUND is refused");
  }

  @Benchmark
  public Bytes encodeHandle() {
    return handles.encode(file);
  }

  @Benchmark
  public FileHandle decodeHandle() {
    return handles.decode(handle);
  }

  @Benchmark
  public Request decodeCompound() {
    return DecodedRequest.decode(new XdrReader(compound)).request();
  }

  /** SEQUENCE, PUTFH, READ and GETATTR of NFSv4.2 (RFC 8881 18.46, 18.19, 18.22 and 18.7). */
  private static Bytes compound(Bytes handle) {
    Bytes id = Bytes.wrap(new byte[16]);
    var out = new XdrWriter().writeString("").writeInt(2).writeInt(4);
    out.writeInt(SEQUENCE).writeFixed(id).writeInt(1).writeInt(0).writeInt(0).writeBoolean(false);
    out.writeInt(PUTFH).writeOpaque(handle);
    out.writeInt(READ).writeFixed(id).writeLong(0).writeInt(4096);
    return out.writeInt(GETATTR).writeInt(1).writeInt(0b11010).toBytes();
  }
}
