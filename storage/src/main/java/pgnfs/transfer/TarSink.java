package pgnfs.transfer;

import com.google.common.base.Utf8;
import com.google.common.io.CountingOutputStream;
import com.google.common.primitives.Longs;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.attribute.FileTime;
import java.util.concurrent.TimeUnit;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarConstants;
import pgnfs.base.Bytes;
import pgnfs.fs.AclXdr;
import pgnfs.fs.FileType;

/** Writes a POSIX (pax) archive, with holes in GNU's sparse format 1.0. */
final class TarSink implements Sink {
  private static final long LATEST_PLAIN_TIME = TarConstants.MAXSIZE;
  private static final byte[] ZEROS = new byte[64 << 10];

  private final CountingOutputStream out;
  private final Report report;

  /** The stream stays its caller's to close. */
  TarSink(OutputStream out, Report report) {
    this.out = new CountingOutputStream(out);
    this.report = report;
  }

  @Override
  public void add(Member member, Contents contents) throws IOException {
    var pax = new Pax();
    member
        .xattrs()
        .values()
        .forEach(
            (name, value) -> {
              String escaped = Pax.text(name.bytes()).replace("%", "%25").replace("=", "%3D");
              pax.put(Pax.XATTR_PREFIX + "user." + escaped, Pax.text(value));
            });
    if (member.acl() != null) {
      pax.put(Pax.XATTR_PREFIX + Limits.ACL, Pax.text(AclXdr.encode(member.acl())));
    }
    if (member.type() == FileType.REGULAR) {
      addRegular(member, contents, pax);
    } else {
      writeHeader(member, flagOf(member), nameOf(member), Pax.text(member.target()), 0, pax);
    }
    report.copiedFile();
  }

  @Override
  public void link(Member member, TreePath existing) throws IOException {
    String target = "." + Pax.text(existing.bytes());
    writeHeader(member, TarConstants.LF_LINK, nameOf(member), target, 0, new Pax());
    report.copiedFile();
  }

  @Override
  public void finish() throws IOException {
    fillTo(out.getCount() + 2 * TarInput.BLOCK);
    out.flush();
  }

  @Override
  public void close() {}

  private void addRegular(Member member, Contents contents, Pax pax) throws IOException {
    var layout = new TarLayout(contents, member.size());
    String name = nameOf(member);
    if (layout.isSparse()) {
      pax.put("GNU.sparse.major", "1");
      pax.put("GNU.sparse.minor", "0");
      pax.put("GNU.sparse.realsize", String.valueOf(member.size()));
      putName(pax, "GNU.sparse.name", name);
      // A tar that knows no holes unpacks the map and the data under this name.
      name = "./GNUSparseFile.0/" + member.path().bytes().sha256().toHex();
    }
    writeHeader(member, TarConstants.LF_NORMAL, name, "", layout.storedBytes(), pax);
    long end = out.getCount() + layout.storedBytes();
    try {
      layout.writeMap(out);
      pad();
      long dataStart = out.getCount();
      contents.read(
          (start, data) -> {
            fillTo(dataStart + layout.place(start, start + data.length()));
            data.writeTo(out);
            report.copiedBytes(data.length());
          });
    } catch (Refusal refusal) {
      // The header has promised a size, and the members after this one can still be saved.
      report.lost(member.path(), "its end is filled with zeros, since " + refusal.getMessage());
    }
    fillTo(end);
    pad();
  }

  private void writeHeader(Member member, byte flag, String name, String target, long size, Pax pax)
      throws IOException {
    if (name.length() > TarConstants.NAMELEN) {
      putName(pax, "path", name);
    }
    if (target.length() > TarConstants.NAMELEN) {
      putName(pax, "linkpath", target);
    }
    pax.putTime("mtime", member.mtime());
    pax.putTime("atime", member.atime());
    Bytes records = pax.encode();
    writeBlock(
        entry("./PaxHeader", TarConstants.LF_PAX_EXTENDED_HEADER_LC, records.length(), member));
    records.writeTo(out);
    pad();

    TarArchiveEntry entry = entry(name, flag, size, member);
    entry.setLinkName(target);
    entry.setMode(SafeMode.of(member)); // Most who unpack the archive will not get the ACL.
    entry.setUserId(Integer.toUnsignedLong(member.uid()));
    entry.setGroupId(Integer.toUnsignedLong(member.gid()));
    entry.setDevMajor(member.device().major());
    entry.setDevMinor(member.device().minor());
    writeBlock(entry);
  }

  private static TarArchiveEntry entry(String name, byte flag, long size, Member member) {
    var entry = new TarArchiveEntry(name, flag, true);
    entry.setSize(size);
    long seconds = Longs.constrainToRange(member.mtime().getEpochSecond(), 0, LATEST_PLAIN_TIME);
    entry.setLastModifiedTime(FileTime.from(seconds, TimeUnit.SECONDS));
    return entry;
  }

  private static void putName(Pax pax, String key, String name) {
    if (!Utf8.isWellFormed(Pax.bytes(name).toArray()) && pax.get("hdrcharset").isEmpty()) {
      pax.put("hdrcharset", "BINARY");
    }
    pax.put(key, name);
  }

  /** Numbers that are too large for octal are written in binary, as GNU tar and star do. */
  private void writeBlock(TarArchiveEntry entry) throws IOException {
    byte[] block = new byte[TarInput.BLOCK];
    entry.writeEntryHeader(block, TarInput.BYTES_AS_CHARS, true);
    out.write(block);
  }

  private static String nameOf(Member member) {
    return "." + Pax.text(member.path().bytes()) + (member.isDirectory() ? "/" : "");
  }

  private static byte flagOf(Member member) throws Refusal {
    if (member.device().major() < 0 || member.device().minor() < 0) {
      throw new Refusal("tar has no device with such numbers");
    }
    return switch (member.type()) {
      case REGULAR -> TarConstants.LF_NORMAL;
      case DIRECTORY -> TarConstants.LF_DIR;
      case SYMLINK -> TarConstants.LF_SYMLINK;
      case BLOCK_DEVICE -> TarConstants.LF_BLK;
      case CHARACTER_DEVICE -> TarConstants.LF_CHR;
      case FIFO -> TarConstants.LF_FIFO;
      case SOCKET -> throw new Refusal("tar cannot hold a socket");
    };
  }

  private void pad() throws IOException {
    fillTo(out.getCount() + TarInput.paddingAfter(out.getCount()));
  }

  private void fillTo(long position) throws IOException {
    while (out.getCount() < position) {
      out.write(ZEROS, 0, (int) Math.min(ZEROS.length, position - out.getCount()));
    }
  }
}
