package pgnfs.bench.rig;

import java.util.SplittableRandom;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.BiFunction;
import java.util.zip.CRC32C;
import pgnfs.base.Bytes;

/** A file's bytes. They are given piece by piece, so they need not fit in memory. */
public interface Contents {
  long size();

  /** Returns up to {@link Mount#TRANSFER} bytes from a multiple of that, the same each time. */
  Bytes piece(long offset);

  default long checksum() {
    var checksum = new CRC32C();
    for (long offset = 0; offset < size(); offset += Mount.TRANSFER) {
      checksum.update(piece(offset).toArray());
    }
    return checksum.getValue();
  }

  /** Takes each piece from a function of its offset and length. */
  static Contents of(long size, BiFunction<Long, Integer, Bytes> pieces) {
    return new Contents() {
      @Override
      public long size() {
        return size;
      }

      @Override
      public Bytes piece(long offset) {
        return pieces.apply(offset, (int) Math.min(Mount.TRANSFER, size - offset));
      }
    };
  }

  static Contents of(Bytes bytes) {
    return of(bytes.length(), (offset, length) -> bytes.slice(Math.toIntExact(offset), length));
  }

  /** Bytes that do not compress, and that no other contents share. */
  static Contents random(long size) {
    long seed = ThreadLocalRandom.current().nextLong();
    return of(
        size,
        (offset, length) -> {
          byte[] piece = new byte[length];
          new SplittableRandom(seed + offset).nextBytes(piece);
          return Bytes.wrap(piece);
        });
  }
}
