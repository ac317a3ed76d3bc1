package pgnfs.transfer;

import com.google.common.io.ByteStreams;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveSparseEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveStructSparse;
import org.apache.commons.compress.archivers.tar.TarConstants;
import org.apache.commons.compress.archivers.tar.TarUtils;
import org.apache.commons.compress.archivers.zip.ZipEncoding;
import org.apache.commons.compress.archivers.zip.ZipEncodingHelper;
import org.apache.commons.compress.utils.ArchiveUtils;
import org.jspecify.annotations.Nullable;
import pgnfs.base.Bytes;

/**
 * Cuts a tar stream into headers and data. Commons Compress decodes each header. Its own stream is
 * not used, since that fills holes with zeros, loses bytes that are not UTF-8, and does not tell an
 * archive that was cut off between two members from a whole one.
 */
final class TarInput {
  static final int BLOCK = TarConstants.DEFAULT_RCDSIZE;
  static final ZipEncoding BYTES_AS_CHARS =
      ZipEncodingHelper.getZipEncoding(StandardCharsets.ISO_8859_1);

  /** From here on, GNU's format has times that are not used, and a map of holes. */
  private static final int GNU_EXTRAS = 345;

  /** For all that describes one member. A file's attributes take at most a quarter of this. */
  private static final int MAX_HEADER_BYTES = 1 << 20;

  /**
   * The numbers that are read here. Commons Compress cuts ids and devices to 32 signed bits, and
   * refuses a real size in base 256, which GNU tar uses from 8 GiB on.
   */
  enum Field {
    UID(108, TarConstants.UIDLEN),
    GID(116, TarConstants.GIDLEN),
    DEVICE_MAJOR(329, TarConstants.DEVLEN),
    DEVICE_MINOR(337, TarConstants.DEVLEN),
    REAL_SIZE(483, TarConstants.REALSIZELEN_GNU);

    private final int offset;
    private final int length;

    Field(int offset, int length) {
      this.offset = offset;
      this.length = length;
    }
  }

  /**
   * All that comes before a member's data.
   *
   * @param pax its extended records, with GNU's long names among them
   * @param oldMap the regions of a sparse member in GNU's own format
   */
  record Header(Bytes block, TarArchiveEntry entry, Pax pax, SparseMap oldMap) {
    long number(Field field) throws IOException {
      byte[] digits = block.slice(field.offset, field.length).toArray();
      try {
        return TarUtils.parseOctalOrBinary(digits, 0, digits.length);
      } catch (IllegalArgumentException e) {
        throw new IOException("the archive has a damaged number", e);
      }
    }

    String name() {
      return pax.get("GNU.sparse.name")
          .or(() -> pax.get("path"))
          .map(Header::beforeZero)
          .orElseGet(entry::getName);
    }

    String linkName() {
      return pax.get("linkpath").map(Header::beforeZero).orElseGet(entry::getLinkName);
    }

    private static String beforeZero(String text) {
      int zero = text.indexOf(0);
      return zero < 0 ? text : text.substring(0, zero);
    }
  }

  private final InputStream in;
  private final Report report;
  private Pax global = new Pax();
  private boolean started;

  /** What is left of the current member's data, and the padding after that. */
  private long remaining;

  private int padding;

  private boolean hasEndMarker;
  private boolean isDoubtful;

  TarInput(InputStream in, Report report) {
    this.in = in;
    this.report = report;
  }

  /**
   * Tells, after the last member, whether the archive showed that it was whole: by two blocks of
   * zeros at its end, and by no zeros that might once have been a header.
   */
  boolean isWhole() {
    return hasEndMarker && !isDoubtful;
  }

  static boolean isHeader(byte[] block) {
    try {
      return block.length == BLOCK && TarUtils.verifyCheckSum(block);
    } catch (IllegalArgumentException e) {
      return false;
    }
  }

  static int paddingAfter(long size) {
    return (int) (-size & (BLOCK - 1));
  }

  /** Skips what was not read of the last member, and returns null at the archive's end. */
  @Nullable Header next() throws IOException {
    Pax pax = global.latest();
    Bytes extended = Bytes.EMPTY;
    long headerBytes = 0;
    for (Bytes block = nextBlock(); block != null; block = nextBlock()) {
      TarArchiveEntry entry = decode(block.toArray());
      char flag = (char) entry.getLinkFlag();
      if ("xXgLK".indexOf(flag) < 0) {
        pax.read(extended);
        SparseMap oldMap = readOldMap(entry);
        // Links, devices, directories and FIFOs have no data, whatever their size.
        begin(flag >= '1' && flag <= '6' ? 0 : pax.number("size", entry.getSize()));
        return new Header(block, entry, pax, oldMap);
      }
      begin(entry.getSize());
      long earlier = flag == 'g' ? global.encode().length() : headerBytes;
      if (remaining > MAX_HEADER_BYTES - earlier) {
        throw new IOException("the archive has a header of more than 1 MiB");
      }
      headerBytes += remaining;
      Bytes body = read((int) remaining);
      if (flag == 'x' || flag == 'X') {
        extended = body; // Only the last counts.
      } else {
        extend(pax, flag, body);
      }
    }
    if (headerBytes > 0 && !hasEndMarker) {
      throw new EOFException();
    }
    return null;
  }

  private void extend(Pax pax, char flag, Bytes body) throws IOException {
    if (flag == 'g') {
      pax.read(body);
      global.read(body);
      global = global.latest();
    } else {
      pax.put(flag == 'L' ? "path" : "linkpath", Pax.text(body));
    }
  }

  long remaining() {
    return remaining;
  }

  /** Reads on in the member's data. */
  Bytes read(int length) throws IOException {
    if (length > remaining) {
      throw new Refusal("its map of holes is damaged");
    }
    remaining -= length;
    return Bytes.wrap(readExactly(length));
  }

  private void begin(long size) {
    remaining = size;
    padding = paddingAfter(size);
  }

  /** Reads past the end marker, so that a compressor checks its sum and no appended tar is lost. */
  private @Nullable Bytes nextBlock() throws IOException {
    if (ByteStreams.exhaust(ByteStreams.limit(in, remaining)) < remaining) {
      throw new EOFException();
    }
    readExactly(padding);
    begin(0);
    byte[] zeros = new byte[BLOCK];
    byte[] block = in.readNBytes(BLOCK);
    hasEndMarker = Arrays.equals(block, zeros);
    int zeroBlocks = 0;
    for (; Arrays.equals(block, zeros); zeroBlocks++) {
      block = in.readNBytes(BLOCK);
    }
    isDoubtful |= zeroBlocks == 1;
    boolean isBlank = Arrays.equals(block, 0, block.length, zeros, 0, block.length);
    if (hasEndMarker && !isHeader(block) && (started || isBlank)) {
      if (!isBlank) {
        isDoubtful = true;
        report.remark(Report.Remark.TRAILING_BYTES);
        ByteStreams.exhaust(in);
      }
      return null;
    }
    if (started && isBlank) {
      report.remark(Report.Remark.NO_END);
      return null;
    }
    if (started && block.length < BLOCK) {
      throw new EOFException();
    }
    return Bytes.wrap(block);
  }

  private TarArchiveEntry decode(byte[] block) throws IOException {
    if (!isHeader(block)) {
      throw new IOException(
          started ? "the archive has a damaged header" : "it is not a tar archive");
    }
    started = true;
    // Other formats have a part of the path in that place.
    if (ArchiveUtils.matchAsciiBuffer(
        TarConstants.MAGIC_GNU, block, TarConstants.MAGIC_OFFSET, TarConstants.MAGICLEN)) {
      if (block[TarConstants.LF_OFFSET] != TarConstants.LF_GNUTYPE_SPARSE) {
        // Go 1.7 and earlier put a part of the path there.
        Arrays.fill(block, GNU_EXTRAS, BLOCK, (byte) 0);
      }
      Field size = Field.REAL_SIZE;
      Arrays.fill(block, size.offset, size.offset + size.length, (byte) 0);
    }
    // Old programs leave anything there for a file that is no device.
    Arrays.fill(
        block,
        Field.DEVICE_MAJOR.offset,
        Field.DEVICE_MINOR.offset + Field.DEVICE_MINOR.length,
        (byte) 0);
    return new TarArchiveEntry(block, BYTES_AS_CHARS);
  }

  private SparseMap readOldMap(TarArchiveEntry entry) throws IOException {
    var map = new SparseMap();
    if (entry.isOldGNUSparse()) {
      if (entry.getSparseHeaders() == null) {
        throw new IOException("the archive has a sparse file in another format than GNU's");
      }
      addAll(map, entry.getSparseHeaders());
      for (boolean more = entry.isExtended(); more; ) {
        var extension = new TarArchiveSparseEntry(readExactly(BLOCK));
        addAll(map, extension.getSparseHeaders());
        more = extension.isExtended();
      }
    }
    return map;
  }

  private static void addAll(SparseMap map, List<TarArchiveStructSparse> regions) {
    regions.forEach(region -> map.add(region.getOffset(), region.getNumbytes()));
  }

  private byte[] readExactly(int length) throws IOException {
    byte[] bytes = new byte[length];
    ByteStreams.readFully(in, bytes);
    return bytes;
  }
}
