package pgnfs.wire;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import pgnfs.base.Bytes;
import pgnfs.xdr.XdrReader;

/** The NFSv4 operations on handles, names, attributes and contents. */
public final class FileOps {
  public static final Op<Bytes> GETFH = Op.of(10, XdrReader::readOpaque);
  public static final Op<Bytes> LOOKUPP = Op.of(16, 0);
  public static final Op<Bytes> PUTROOTFH = Op.of(24, 0);
  public static final Op<String> READLINK = Op.of(27, FileOps::readText);
  public static final Op<Bytes> RESTORE = Op.of(31, 0);
  public static final Op<Bytes> SAVE = Op.of(32, 0);

  static final int CHANGE_INFO_BYTES = 20;

  /** What READ returns. */
  public record Content(boolean eof, String text) {}

  /** An entry of a directory. */
  public record Listed(long cookie, String name, Fattr attributes) {}

  /** What READDIR returns. */
  public record Entries(List<Listed> entries, boolean eof) {
    public List<String> names() {
      return entries.stream().map(Listed::name).toList();
    }
  }

  /** What LISTXATTRS returns. */
  public record Keys(long cookie, List<String> names, boolean eof) {}

  private FileOps() {}

  /** Returns the bits that the server could judge, and then those that it grants. */
  public static Op<Bytes> access(int bits) {
    return Op.of(3, 8, bits);
  }

  public static Op<Long> commit() {
    return Op.of(5, XdrReader::readLong, 0L, 0);
  }

  /** Returns the attributes that were set. */
  public static Op<List<Integer>> create(Bytes type, String name, Fattr attributes) {
    return Op.of(6, after(CHANGE_INFO_BYTES, Fattr::readBitmap), type, name, attributes);
  }

  public static Op<List<Integer>> mkdir(String name) {
    return create(Op.xdr(2), name, Fattr.NO_ATTRIBUTES);
  }

  public static Op<List<Integer>> symlink(String name, String target) {
    return create(Op.xdr(5, target), name, Fattr.NO_ATTRIBUTES);
  }

  public static Op<Fattr> getattr(Integer... numbers) {
    return Op.of(9, Fattr::read, Fattr.bitmap(List.of(numbers)));
  }

  public static Op<Bytes> link(String name) {
    return Op.of(11, CHANGE_INFO_BYTES, name);
  }

  public static Op<Bytes> lookup(String name) {
    return Op.of(15, 0, name);
  }

  public static Op<Bytes> nverify(Fattr attributes) {
    return Op.of(17, 0, attributes);
  }

  public static Op<Bytes> putfh(Bytes handle) {
    return Op.of(22, 0, Op.opaque(handle));
  }

  public static Op<Content> read(Stateid id, long offset, int count) {
    return Op.of(25, in -> new Content(in.readBoolean(), readText(in)), id, offset, count);
  }

  public static Op<Entries> readdir(long cookie, int maxCount, Integer... numbers) {
    return Op.of(
        26,
        after(8, FileOps::readEntries),
        cookie,
        0L,
        maxCount,
        maxCount,
        Fattr.bitmap(List.of(numbers)));
  }

  public static Op<Bytes> remove(String name) {
    return Op.of(28, CHANGE_INFO_BYTES, name);
  }

  public static Op<Bytes> rename(String from, String to) {
    return Op.of(29, 2 * CHANGE_INFO_BYTES, from, to);
  }

  public static Op<List<Integer>> secinfo(String name) {
    return Op.of(33, FileOps::readFlavors, name);
  }

  public static Op<List<Integer>> setattr(Stateid id, Fattr attributes) {
    return Op.of(34, Fattr::readBitmap, id, attributes);
  }

  public static Op<Bytes> verify(Fattr attributes) {
    return Op.of(37, 0, attributes);
  }

  /** An unstable write. Returns the verifier. */
  public static Op<Long> write(Stateid id, long offset, String text) {
    return Op.of(38, after(8, XdrReader::readLong), id, offset, 0, text);
  }

  public static Op<List<Integer>> secinfoNoName() {
    return Op.of(52, FileOps::readFlavors, 0);
  }

  public static Op<Bytes> allocate(Stateid id, long offset, long length) {
    return Op.of(59, 0, id, offset, length);
  }

  /** Returns how many bytes were copied. */
  public static Op<Long> copy(Stateid source, Stateid target, long from, long to, long count) {
    return Op.of(60, FileOps::readCopied, source, target, from, to, count, true, true, 0);
  }

  public static Op<Bytes> deallocate(Stateid id, long offset, long length) {
    return Op.of(62, 0, id, offset, length);
  }

  /** Returns the eof flag and the offset. */
  public static Op<Bytes> seek(Stateid id, long offset, int what) {
    return Op.of(69, 12, id, offset, what);
  }

  public static Op<Bytes> cloneRange(
      Stateid source, Stateid target, long from, long to, long count) {
    return Op.of(71, 0, source, target, from, to, count);
  }

  public static Op<String> getxattr(String name) {
    return Op.of(72, FileOps::readText, name);
  }

  public static Op<Bytes> setxattr(int option, String name, String value) {
    return Op.of(73, CHANGE_INFO_BYTES, option, name, value);
  }

  public static Op<Keys> listxattrs(long cookie, int maxCount) {
    return Op.of(
        74,
        in -> new Keys(in.readLong(), in.readList(1024, FileOps::readText), in.readBoolean()),
        cookie,
        maxCount);
  }

  public static Op<Bytes> removexattr(String name) {
    return Op.of(75, CHANGE_INFO_BYTES, name);
  }

  static List<Integer> readNumbers(XdrReader in) {
    return in.readList(16, XdrReader::readInt);
  }

  static <T> Function<XdrReader, T> after(int skippedBytes, Function<XdrReader, T> reader) {
    return in -> {
      in.readFixed(skippedBytes);
      return reader.apply(in);
    };
  }

  private static String readText(XdrReader in) {
    return new String(in.readOpaque().toArray(), StandardCharsets.UTF_8);
  }

  private static Entries readEntries(XdrReader in) {
    List<Listed> entries = new ArrayList<>();
    while (in.readBoolean()) {
      entries.add(new Listed(in.readLong(), readText(in), Fattr.read(in)));
    }
    return new Entries(entries, in.readBoolean());
  }

  private static long readCopied(XdrReader in) {
    assertThat(in.readInt()).as("stateids for a callback").isZero();
    long count = in.readLong();
    in.readFixed(20); // The stability, the verifier and two flags.
    return count;
  }

  /** Gives a Kerberos flavor the number that it has in MOUNT (RFC 2623 4.2). */
  private static List<Integer> readFlavors(XdrReader in) {
    return in.readList(
        8,
        entry -> {
          int flavor = entry.readInt();
          if (flavor != 6) {
            return flavor;
          }
          assertThat(entry.readOpaque().toHex()).isEqualTo("2a864886f712010202");
          assertThat(entry.readInt()).as("the quality of protection").isZero();
          return 390_002 + entry.readInt();
        });
  }
}
