package pgnfs.nfs3;

import static com.google.common.base.Verify.verify;

import java.util.List;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Setup;
import pgnfs.access.Target;
import pgnfs.bench.micro.OnDatabase;
import pgnfs.export.Grant;
import pgnfs.export.Verdict;
import pgnfs.fs.Attributes;
import pgnfs.fs.Caller;
import pgnfs.fs.FileSystem;
import pgnfs.write.Durability;
import pgnfs.xdr.XdrWriter;

/** Encodes the attributes that nearly every reply of NFSv3 has. */
public class AttributesBenchmark extends OnDatabase {
  private Target target;
  private Attributes file;

  @Setup
  public void prepare() throws InterruptedException {
    FileSystem volume = open(Durability.STRICT, AMPLE).volume();
    target =
        new Target(
            volume, volume.root(), new Verdict(null, new Grant(Caller.ROOT, false), List.of()));
    file = target.attributes();
    verify(encode().position() == Results.POST_OP_BYTES, "the attributes have a wrong length");
  }

  @Benchmark
  public XdrWriter encode() {
    var out = new XdrWriter();
    Results.writePostOp(out, target, file);
    return out;
  }
}
