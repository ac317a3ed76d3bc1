package pgnfs.wire;

import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import pgnfs.base.Bytes;
import pgnfs.xdr.XdrReader;

/** A fattr4: attribute numbers in rising order, and their encoded values. */
public record Fattr(List<Integer> mask, Bytes values) {
  public static final int SUPPORTED_ATTRS = 0;
  public static final int TYPE = 1;
  public static final int CHANGE = 3;
  public static final int SIZE = 4;
  public static final int FSID = 8;
  public static final int LEASE_TIME = 10;
  public static final int RDATTR_ERROR = 11;
  public static final int ACL = 12;
  public static final int ACLSUPPORT = 13;
  public static final int FILEHANDLE = 19;
  public static final int FILEID = 20;
  public static final int HIDDEN = 25;
  public static final int MODE = 33;
  public static final int NUMLINKS = 35;
  public static final int OWNER = 36;
  public static final int OWNER_GROUP = 37;
  public static final int TIME_ACCESS_SET = 48;
  public static final int TIME_CREATE = 50;
  public static final int TIME_MODIFY = 53;
  public static final int TIME_MODIFY_SET = 54;
  public static final int MOUNTED_ON_FILEID = 55;
  public static final int SUPPATTR_EXCLCREAT = 75;
  public static final int MODE_UMASK = 81;
  public static final int XATTR_SUPPORT = 82;
  public static final int OPEN_ARGUMENTS = 86;

  public static final Fattr NO_ATTRIBUTES = new Fattr(List.of(), Bytes.EMPTY);

  public static Fattr attribute(int number, Object... value) {
    return NO_ATTRIBUTES.and(number, value);
  }

  public Fattr and(int number, Object... value) {
    return new Fattr(
        Stream.concat(mask.stream(), Stream.of(number)).toList(), Op.xdr(values, Op.xdr(value)));
  }

  static Fattr read(XdrReader in) {
    return new Fattr(readBitmap(in), in.readOpaque());
  }

  public static List<Integer> readBitmap(XdrReader in) {
    List<Integer> words = in.readList(8, XdrReader::readInt);
    return IntStream.range(0, 32 * words.size())
        .filter(bit -> ((words.get(bit / 32) >>> (bit % 32)) & 1) != 0)
        .boxed()
        .toList();
  }

  static Bytes bitmap(List<Integer> numbers) {
    int[] words = new int[numbers.stream().mapToInt(number -> number / 32 + 1).max().orElse(0)];
    numbers.forEach(number -> words[number / 32] |= 1 << (number % 32));
    return Op.xdr(words.length, RpcClient.words(words));
  }
}
