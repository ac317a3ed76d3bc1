package pgnfs.bench.micro;

import static com.google.common.base.Verify.verify;

import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import pgnfs.base.Bytes;
import pgnfs.bench.rig.Contents;
import pgnfs.bench.rig.WebLog;
import pgnfs.model.Compression;
import pgnfs.store.StoredBlob;

/** Makes a blob ready to be stored, and verifies and unpacks it. Both include its SHA-256. */
@State(Scope.Thread)
public class CompressionBenchmark {
  /** What is stored, and how. */
  public enum Kind {
    PLAIN,
    ZSTD_LOG,
    /** It is tried and then stored as it is. */
    ZSTD_NOISE
  }

  @Param public Kind kind = Kind.PLAIN;

  @Param({"4", "1024"})
  public int kib;

  private Bytes data;
  private StoredBlob stored;

  @Setup
  public void prepare() {
    int size = kib << 10;
    data =
        kind == Kind.ZSTD_LOG
            ? new WebLog().text(size).slice(0, size)
            : Contents.random(size).piece(0);
    stored = encode();
    verify(
        (stored.stored().length() < size) == (kind == Kind.ZSTD_LOG), "only a log should shrink");
    verify(decode().equals(data), "the bytes have changed");
  }

  @Benchmark
  public StoredBlob encode() {
    return StoredBlob.encode(data, kind == Kind.PLAIN ? Compression.OFF : Compression.ZSTD);
  }

  @Benchmark
  public Bytes decode() {
    return stored.decode();
  }
}
