package pgnfs.store;

import com.github.luben.zstd.Zstd;
import com.github.luben.zstd.ZstdException;
import com.google.common.math.LongMath;
import java.nio.ByteBuffer;
import java.util.List;
import pgnfs.base.Bytes;
import pgnfs.fs.FsError;
import pgnfs.fs.FsException;
import pgnfs.model.Blob;
import pgnfs.model.BlobPart;
import pgnfs.model.Chunk;
import pgnfs.model.Compression;

/**
 * A blob's bytes as the database has them.
 *
 * @param length that of the bytes before any compression
 * @param checksum the SHA-256 of {@code stored}
 * @param sums the CRC32C of each segment, or empty if the blob can only be verified whole
 */
public record StoredBlob(int codec, int length, Bytes checksum, Bytes sums, Bytes stored) {
  private static final int PLAIN = 0;
  private static final int ZSTD = 1;

  /** Plain, but perhaps only because there is too little of it, as with one line of a log. */
  private static final int SHORT = 2;

  private static final int SHORT_BYTES = 1024;

  /** On C headers, each a blob of its own, level 3 gives 4.2 times and this one 4.6. */
  private static final int LEVEL = 9;

  private static final int SAMPLES = 8;
  private static final int SAMPLE_BYTES = 1 << 10;

  /** Compresses the bytes if that is asked for and saves an eighth of them. */
  public static StoredBlob encode(Bytes data, Compression compression) {
    if (compression == Compression.ZSTD && ZstdLibrary.isLoaded() && mayCompress(data)) {
      Bytes frame = Bytes.wrap(Zstd.compress(data.toArray(), LEVEL));
      if (frame.length() < data.length() - data.length() / 8) {
        return new StoredBlob(ZSTD, data.length(), frame.sha256(), Bytes.EMPTY, frame);
      }
    }
    boolean isShort = compression == Compression.ZSTD && data.length() < SHORT_BYTES;
    Bytes sums =
        data.length() > BlobPart.SEGMENT
            ? sumsOf(new BlobPart(0, data.length(), 0, data))
            : Bytes.EMPTY;
    return new StoredBlob(isShort ? SHORT : PLAIN, data.length(), data.sha256(), sums, data);
  }

  /** Tells whether these bytes are, or were meant to be, stored with zstd. */
  public boolean wantsZstd() {
    return codec != PLAIN;
  }

  /**
   * Returns the bytes that were encoded.
   *
   * @throws FsException IO if anything shows that they may be others
   */
  public Bytes decode() {
    if (!stored.sha256().equals(checksum)
        || length < 0
        || length > Chunk.SIZE
        || !(sums.isEmpty() || matchesSums(new BlobPart(0, length, 0, stored)))) {
      throw new FsException(FsError.IO);
    }
    if (codec == ZSTD) {
      ZstdLibrary.require();
    }
    try {
      Bytes data = codec == ZSTD ? Bytes.wrap(Zstd.decompress(stored.toArray(), length)) : stored;
      if (data.length() != length || codec < PLAIN || codec > SHORT) {
        throw new FsException(FsError.IO);
      }
      return data;
    } catch (ZstdException e) {
      throw new FsException(FsError.IO, e);
    }
  }

  /**
   * Like {@link #decode}, for a row that was read by {@link BlobTable#readParts}, and so has only
   * the wanted range if it has checksums for its segments.
   */
  BlobPart decodePart(BlobPart.Wanted wanted) {
    if (sums.isEmpty()) {
      return BlobPart.whole(new Blob(wanted.blob(), decode()));
    }
    var part = new BlobPart(wanted.blob(), length, wanted.offset(), stored);
    if (codec != PLAIN
        || stored.length() != Math.min(wanted.length(), length - wanted.offset())
        || !matchesSums(part)) {
      throw new FsException(FsError.IO);
    }
    return part;
  }

  private boolean matchesSums(BlobPart part) {
    Bytes found = sumsOf(part);
    int first = part.offset() / BlobPart.SEGMENT * Integer.BYTES;
    return sums.length() == BlobPart.segmentsIn(length) * Integer.BYTES
        && first + found.length() <= sums.length()
        && sums.slice(first, found.length()).equals(found);
  }

  private static Bytes sumsOf(BlobPart part) {
    List<Bytes> segments = part.segments();
    ByteBuffer sums = ByteBuffer.allocate(segments.size() * Integer.BYTES);
    segments.forEach(segment -> sums.putInt(segment.crc32c()));
    return Bytes.wrap(sums.array());
  }

  /**
   * Tells from a few samples whether compressing is worth a try, so that media and archives cost
   * next to nothing. In noise, two bytes are equal once in 256 times.
   */
  static boolean mayCompress(Bytes data) {
    int stride = data.length() / SAMPLES;
    if (stride < 4 * SAMPLE_BYTES) {
      return true;
    }
    int[] counts = new int[256];
    long equalPairs = 0;
    for (int i = 0; i < SAMPLES * SAMPLE_BYTES; i++) {
      equalPairs +=
          counts[Byte.toUnsignedInt(data.get(i / SAMPLE_BYTES * stride + i % SAMPLE_BYTES))]++;
    }
    long pairs = LongMath.binomial(SAMPLES * SAMPLE_BYTES, 2);
    return equalPairs > 1.1 * pairs / counts.length;
  }
}
