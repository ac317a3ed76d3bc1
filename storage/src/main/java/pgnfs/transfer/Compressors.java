package pgnfs.transfer;

import com.google.common.io.ByteStreams;
import com.google.common.primitives.Ints;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.commons.compress.compressors.CompressorException;
import org.apache.commons.compress.compressors.CompressorStreamFactory;
import pgnfs.base.Bytes;

/**
 * The compression of a tar archive: told by its first bytes when read, and by its name when
 * written.
 */
final class Compressors {
  private static final int BUFFER_BYTES = 256 << 10;
  private static final String NONE = "";

  /** For the dictionary of xz or lzma, which is 64 MiB with -9 and at most 1.5 GiB. */
  private static final int MEMORY_LIMIT_KIB =
      Ints.saturatedCast(Math.max(65 << 10, Runtime.getRuntime().maxMemory() >> 11));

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

  /** The programs that GNU tar runs for formats that have no library here, by their signatures. */
  private static final Map<String, String> PROGRAMS = Map.of("LZIP", "lzip", "\211LZO", "lzop");

  /**
   * The formats whose programs let other bytes follow, such as the zeros that bsdtar writes to a
   * pipe.
   */
  private static final Set<String> PADDED =
      Set.of(CompressorStreamFactory.GZIP, CompressorStreamFactory.BZIP2);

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
    String signature = Pax.text(Bytes.wrap(start));
    for (Map.Entry<String, String> program : PROGRAMS.entrySet()) {
      if (signature.startsWith(program.getKey())) {
        return new BufferedInputStream(Filtered.through(program.getValue(), in), BUFFER_BYTES);
      }
    }
    // pzstd starts with a frame that is to be skipped.
    Optional<String> format =
        signature.startsWith("P*M\030")
            ? Optional.of(CompressorStreamFactory.ZSTANDARD)
            : detect(in);
    if (format.isEmpty()) {
      return in; // It may be an empty archive, and otherwise its reader will complain.
    }
    return new BufferedInputStream(
        PADDED.contains(format.get())
            ? new Concatenation(format.get(), in)
            : FACTORY.createCompressorInputStream(format.get(), in),
        BUFFER_BYTES);
  }

  private static Optional<String> detect(InputStream in) {
    try {
      return Optional.of(CompressorStreamFactory.detect(in));
    } catch (CompressorException e) {
      return Optional.empty();
    }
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

  /** Reads compressed streams for as long as one follows another. */
  private static final class Concatenation extends InputStream {
    private final String format;
    private final BufferedInputStream in;
    private InputStream current;

    Concatenation(String format, BufferedInputStream in) throws IOException {
      this.format = format;
      this.in = in;
      current = FACTORY.createCompressorInputStream(format, in, false);
    }

    @Override
    public int read() throws IOException {
      byte[] one = new byte[1];
      return read(one, 0, 1) < 0 ? -1 : Byte.toUnsignedInt(one[0]);
    }

    @Override
    public int read(byte[] into, int offset, int length) throws IOException {
      int count = current.read(into, offset, length);
      while (count < 0 && detect(in).equals(Optional.of(format))) {
        current = FACTORY.createCompressorInputStream(format, in, false);
        count = current.read(into, offset, length);
      }
      if (count < 0) {
        requireOnlyZeros();
      }
      return count;
    }

    /** Anything else may be a further stream whose start is damaged. */
    private void requireOnlyZeros() throws IOException {
      for (int next = in.read(); next >= 0; next = in.read()) {
        if (next != 0) {
          throw new IOException("other bytes follow its compressed data");
        }
      }
    }
  }
}
