package pgnfs.nfs4;

import static org.assertj.core.api.Assertions.assertThat;
import static pgnfs.wire.Fattr.ACL;
import static pgnfs.wire.Fattr.CHANGE;
import static pgnfs.wire.Fattr.FILEHANDLE;
import static pgnfs.wire.Fattr.FILEID;
import static pgnfs.wire.Fattr.FSID;
import static pgnfs.wire.Fattr.HIDDEN;
import static pgnfs.wire.Fattr.LEASE_TIME;
import static pgnfs.wire.Fattr.MODE;
import static pgnfs.wire.Fattr.MODE_UMASK;
import static pgnfs.wire.Fattr.MOUNTED_ON_FILEID;
import static pgnfs.wire.Fattr.OPEN_ARGUMENTS;
import static pgnfs.wire.Fattr.OWNER;
import static pgnfs.wire.Fattr.OWNER_GROUP;
import static pgnfs.wire.Fattr.SIZE;
import static pgnfs.wire.Fattr.SUPPATTR_EXCLCREAT;
import static pgnfs.wire.Fattr.SUPPORTED_ATTRS;
import static pgnfs.wire.Fattr.TIME_ACCESS_SET;
import static pgnfs.wire.Fattr.TIME_MODIFY;
import static pgnfs.wire.Fattr.TIME_MODIFY_SET;
import static pgnfs.wire.Fattr.TYPE;
import static pgnfs.wire.Fattr.XATTR_SUPPORT;
import static pgnfs.wire.Fattr.attribute;
import static pgnfs.wire.FileOps.LOOKUPP;
import static pgnfs.wire.FileOps.access;
import static pgnfs.wire.FileOps.create;
import static pgnfs.wire.FileOps.getattr;
import static pgnfs.wire.FileOps.getxattr;
import static pgnfs.wire.FileOps.listxattrs;
import static pgnfs.wire.FileOps.nverify;
import static pgnfs.wire.FileOps.putfh;
import static pgnfs.wire.FileOps.removexattr;
import static pgnfs.wire.FileOps.setattr;
import static pgnfs.wire.FileOps.setxattr;
import static pgnfs.wire.FileOps.verify;
import static pgnfs.wire.Nfs4Status.ACCESS;
import static pgnfs.wire.Nfs4Status.ATTRNOTSUPP;
import static pgnfs.wire.Nfs4Status.BADOWNER;
import static pgnfs.wire.Nfs4Status.BADXDR;
import static pgnfs.wire.Nfs4Status.EXIST;
import static pgnfs.wire.Nfs4Status.INVAL;
import static pgnfs.wire.Nfs4Status.NOT_SAME;
import static pgnfs.wire.Nfs4Status.NOXATTR;
import static pgnfs.wire.Nfs4Status.OK;
import static pgnfs.wire.Nfs4Status.SAME;
import static pgnfs.wire.Nfs4Status.TOOSMALL;
import static pgnfs.wire.Nfs4Status.XATTR2BIG;
import static pgnfs.wire.Op.opaque;
import static pgnfs.wire.Op.xdr;
import static pgnfs.wire.StateOps.BOTH;
import static pgnfs.wire.StateOps.NONE;
import static pgnfs.wire.StateOps.exclusive;
import static pgnfs.wire.StateOps.unchecked;
import static pgnfs.wire.Stateid.ANONYMOUS;

import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import pgnfs.base.Bytes;
import pgnfs.wire.Fattr;
import pgnfs.wire.FileOps.Keys;
import pgnfs.wire.Nfs4Client;
import pgnfs.wire.Nfs4Reply;
import pgnfs.wire.Op;
import pgnfs.xdr.XdrReader;

/** Attributes (RFC 8881 5), mode_umask (RFC 8275) and extended attributes (RFC 8276). */
class AttributeTest extends Nfs4Fixture {
  private static final int EITHER = 0;
  private static final int CREATE = 1;
  private static final int REPLACE = 2;

  private Nfs4Client client;
  private Bytes file;

  @BeforeEach
  void createFile() {
    client = client(2);
    file = openFile(client).handle();
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1, 2})
  void everySupportedAttributeIsReturnedInTheSizeOfItsType(int minor) {
    Nfs4Client reader = client(minor);
    List<Integer> supported =
        Fattr.readBitmap(new XdrReader(reader.on(file, getattr(SUPPORTED_ATTRS)).values()));
    assertThat(supported)
        .contains(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 19)
        .endsWith(
            List.of(
                    new Integer[] {MOUNTED_ON_FILEID},
                    new Integer[] {SUPPATTR_EXCLCREAT, OPEN_ARGUMENTS},
                    new Integer[] {XATTR_SUPPORT, OPEN_ARGUMENTS})
                .get(minor));
    List<Integer> writeOnly = List.of(TIME_ACCESS_SET, TIME_MODIFY_SET, MODE_UMASK);
    Op<Fattr> all =
        getattr(
            IntStream.range(0, 160)
                .boxed()
                .filter(number -> !writeOnly.contains(number))
                .toArray(Integer[]::new));
    for (Bytes each : List.of(file, reader.follow(root, LOOKUPP))) {
      Fattr answer = reader.on(each, all);
      assertThat(answer.mask())
          .isEqualTo(supported.stream().filter(number -> !writeOnly.contains(number)).toList());
      var in = new XdrReader(answer.values());
      answer.mask().forEach(number -> skip(number, in));
      assertThat(in.remaining()).isZero();
    }
  }

  @Test
  void whatIsSetIsReadBack() {
    Fattr plain =
        attribute(SIZE, 1L << 40).and(MODE, 01640).and(OWNER, "4294967294").and(OWNER_GROUP, "5");
    Fattr sent = plain.and(TIME_MODIFY_SET, 1, -5L, 999_999_999);
    long before = change();
    assertThat(client.on(file, setattr(ANONYMOUS, sent))).isEqualTo(sent.mask());
    assertHas(client, file, plain.and(TIME_MODIFY, -5L, 999_999_999));
    assertHas(client, file, attribute(TYPE, 1).and(LEASE_TIME, 30).and(FILEHANDLE, opaque(file)));
    assertThat(change()).isGreaterThan(before);
  }

  @Test
  void refusedChangeSetsNothing() {
    Fattr mode = attribute(MODE, 0600);
    Map.of(
            attribute(TYPE, 2),
            INVAL,
            attribute(HIDDEN, 0),
            ATTRNOTSUPP,
            mode.and(200, 0),
            ATTRNOTSUPP,
            mode.and(OWNER, "root@example.org"),
            BADOWNER,
            mode.and(OWNER, "4294967296"),
            BADOWNER,
            mode.and(TIME_MODIFY_SET, 1, 0L, 1_000_000_000),
            INVAL,
            mode.and(OWNER),
            BADXDR,
            attribute(MODE, 0600, 0),
            BADXDR)
        .forEach(
            (sent, status) -> {
              Nfs4Reply reply = client.send(putfh(file), setattr(ANONYMOUS, sent));
              assertStatus(status, reply);
              assertThat(reply.failure()).as("an empty bitmap").isEqualTo(xdr(0));
            });
    assertHas(client, file, attribute(MODE, 0644));
  }

  @Test
  void comparisonEndsTheCompoundOrLetsItGoOn() {
    assertStatus(
        OK, client.send(putfh(file), verify(attribute(SIZE, 0L)), nverify(attribute(SIZE, 1L))));
    assertFails(NOT_SAME, () -> client.on(file, verify(attribute(SIZE, 1L))));
    assertFails(SAME, () -> client.on(file, nverify(attribute(SIZE, 0L))));
    assertFails(ATTRNOTSUPP, () -> client.on(file, verify(attribute(HIDDEN, 0))));
    assertFails(INVAL, () -> client.on(file, getattr(TIME_MODIFY_SET)));
  }

  @Test
  void umaskAppliesOnlyAtCreationInVersion42() {
    Fattr masked = attribute(MODE_UMASK, 0777, 027);
    assertHas(client, client.follow(root, create(xdr(2), "d", masked)), attribute(MODE, 0750));
    assertHas(
        client,
        client.open(root, unchecked("a", masked), BOTH, NONE).handle(),
        attribute(MODE, 0750));
    assertHas(
        client,
        client.open(root, exclusive("b", 1, masked), BOTH, NONE).handle(),
        attribute(MODE, 0750));
    assertFails(INVAL, () -> client.on(file, setattr(ANONYMOUS, masked)));
    assertFails(
        INVAL,
        () -> client.on(root, create(xdr(2), "e", attribute(MODE, 0).and(MODE_UMASK, 0, 0))));
    assertFails(
        INVAL, () -> client.on(root, create(xdr(2), "e", attribute(MODE_UMASK, 0777, 01000))));
    assertFails(ATTRNOTSUPP, () -> client(1).on(root, create(xdr(2), "e", masked)));
  }

  @Test
  void extendedAttributeIsCreatedReplacedAndRemoved() {
    assertHas(client, file, attribute(XATTR_SUPPORT, true));
    assertFails(NOXATTR, () -> client.on(file, setxattr(REPLACE, "a", "1")));
    long before = change();
    assertThat(client.on(file, setxattr(CREATE, "a", "1"))).isEqualTo(xdr(true, before, change()));
    assertThat(change()).isGreaterThan(before);
    assertFails(EXIST, () -> client.on(file, setxattr(CREATE, "a", "2")));
    client.on(file, setxattr(REPLACE, "a", "3"));
    assertFails(XATTR2BIG, () -> client.on(file, setxattr(EITHER, "a", "4".repeat(65_537))));
    assertThat(client.on(file, getxattr("a"))).isEqualTo("3");
    client.on(file, removexattr("a"));
    assertFails(NOXATTR, () -> client.on(file, getxattr("a")));
    assertFails(NOXATTR, () -> client.on(file, removexattr("a")));
  }

  @Test
  void extendedAttributesAreListedInPages() {
    Stream.of("a", "b", "c").forEach(name -> client.on(file, setxattr(EITHER, name, "")));
    assertFails(TOOSMALL, () -> client.on(file, listxattrs(0, 23)));
    Keys first = client.on(file, listxattrs(0, 32));
    assertThat(first).isEqualTo(new Keys(first.cookie(), List.of("a", "b"), false));
    Keys last = client.on(file, listxattrs(first.cookie(), 32));
    assertThat(last).isEqualTo(new Keys(last.cookie(), List.of("c"), true));
  }

  @Test
  void extendedAttributesFollowTheMode() {
    client.connection().as(USER);
    assertThat(client.on(file, access(0x1c0))).isEqualTo(xdr(0x1c0, 0x140));
    assertFails(ACCESS, () -> client.on(file, setxattr(EITHER, "a", "1")));
  }

  private long change() {
    return new XdrReader(client.on(file, getattr(CHANGE)).values()).readLong();
  }

  /** Reads a value by its type in RFC 8881 5.6 and 5.7. */
  private static void skip(int number, XdrReader in) {
    switch (number) {
      case SUPPORTED_ATTRS, SUPPATTR_EXCLCREAT -> Fattr.readBitmap(in);
      case FILEHANDLE, OWNER, OWNER_GROUP -> in.readOpaque();
      case ACL -> in.readList(8, entry -> List.of(entry.readFixed(12), entry.readOpaque()));
      case OPEN_ARGUMENTS -> IntStream.range(0, 5).forEach(each -> Fattr.readBitmap(in));
      case FSID -> in.readFixed(16);
      case 47, 50, 51, 52, TIME_MODIFY -> in.readFixed(12);
      case CHANGE, SIZE, FILEID, 21, 22, 23, 27, 30, 31, 41, 42, 43, 44, 45, MOUNTED_ON_FILEID ->
          in.readLong();
      default -> in.readInt();
    }
  }
}
