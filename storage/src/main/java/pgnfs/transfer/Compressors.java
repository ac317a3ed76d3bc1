package pgnfs.transfer;

import com.google.common.io.ByteStreams;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import org.apache.commons.compress.compressors.CompressorException;
import org.apache.commons.compress.compressors.CompressorStreamFactory;

/**
 * The compression of a tar archive: told by its first bytes when read, and by its name when
 * written.
 */
final class Compressors {
  private static final int BUFFER_BYTES = 256 << 10;
  private static final String NONE = "";

  /** Enough for xz -9. */
  private static final int MEMORY_LIMIT_KIB = 128 << 10;

  private static final CompressorStreamFactory FACTORY =
      new CompressorStreamFactory(true, MEMORY_LIMIT_KIB);

  private static final Map<String, String> BY_SUFFIX =
      Map.of(
          ".tar", NONE,
          ".tar.gz", CompressorStreamFactory.GZIP,
          ".tgz", CompressorStreamFactory.GZIP,
          ".tar.bz2", CompressorStreamFactory.BZIP2,
          ".tar.xz", CompressorStreamFactory.XZ,
          ".txz", CompressorStreamFactory.XZ,
          ".tar.zst", CompressorStreamFactory.ZSTANDARD,
          ".tzst", CompressorStreamFactory.ZSTANDARD);

  private Compressors() {}

  static InputStream unpacking(InputStream raw) throws IOException {
    return unpackingBuffered(new BufferedInputStream(raw, BUFFER_BYTES));
  }

  /**
   * Reads compressed data to its end. A checksum comes after the files that it covers, which by
   * then would have replaced sound ones.
   */
  static void verify(InputStream raw) throws IOException {
    var in = new BufferedInputStream(raw, BUFFER_BYTES);
    try (InputStream unpacked = unpackingBuffered(in)) {
      if (unpacked != in) {
        ByteStreams.exhaust(unpacked);
      }
    }
  }

  private static InputStream unpackingBuffered(BufferedInputStream in) throws IOException {
    in.mark(TarInput.BLOCK);
    byte[] start = in.readNBytes(TarInput.BLOCK);
    in.reset();
    // A first name such as "BZh" would look like a compressor's signature.
    if (TarInput.isHeader(start)) {
      return in;
    }
    String format;
    try {
      format = CompressorStreamFactory.detect(in);
    } catch (CompressorException e) {
      return in; // It may be an empty archive, and otherwise its reader will complain.
    }
    return new BufferedInputStream(FACTORY.createCompressorInputStream(format, in), BUFFER_BYTES);
  }

  static boolean namesArchive(String name) {
    return formatOf(name).isPresent();
  }

  static OutputStream packing(String name, OutputStream raw) throws IOException {
    String format = formatOf(name).orElse(NONE);
    var out = new BufferedOutputStream(raw, BUFFER_BYTES);
    return format.equals(NONE)
        ? out
        : new BufferedOutputStream(FACTORY.createCompressorOutputStream(format, out), BUFFER_BYTES);
  }

  private static Optional<String> formatOf(String name) {
    String lower = name.toLowerCase(Locale.ROOT);
    return BY_SUFFIX.keySet().stream().filter(lower::endsWith).findFirst().map(BY_SUFFIX::get);
  }
}
