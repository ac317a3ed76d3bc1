package pgnfs.border;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static pgnfs.border.Effect.CHANGES;
import static pgnfs.border.Effect.READS;
import static pgnfs.border.Item.FILE;
import static pgnfs.border.Item.ROOT;
import static pgnfs.wire.Nfs3Client.NFS;
import static pgnfs.wire.Nfs3Client.UNSET;
import static pgnfs.wire.Op.xdr;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;
import pgnfs.base.Bytes;
import pgnfs.wire.Nfs3Client;
import pgnfs.wire.Nfs3Client.Procedure;
import pgnfs.wire.Op;
import pgnfs.wire.RpcClient;
import pgnfs.xdr.XdrReader;

@Timeout(120)
class Version3BordersTest {
  /** Stands among a row's arguments for the handle of a call's second file. */
  private record Second(Item item) {}

  /** The arguments are as {@link Op#xdr} takes them, with an item for its handle. */
  private record Row(Procedure procedure, Effect effect, List<Object> arguments) {
    boolean hasTwoFiles() {
      return arguments.stream().anyMatch(Second.class::isInstance);
    }
  }

  private static final List<Row> ROWS =
      List.of(
          row(Procedure.GETATTR, READS, FILE),
          row(Procedure.SETATTR, CHANGES, FILE, Nfs3Client.mode(0600), false),
          row(Procedure.LOOKUP, READS, ROOT, "file"),
          row(Procedure.LOOKUP, READS, ROOT, "."),
          row(Procedure.LOOKUP, READS, Item.DIRECTORY, ".."),
          row(Procedure.ACCESS, READS, FILE, 0x3f),
          row(Procedure.READLINK, READS, Item.LINK),
          row(Procedure.READ, READS, FILE, 0L, 100),
          row(Procedure.WRITE, CHANGES, FILE, 0L, 3, 0, "new"),
          row(Procedure.WRITE, CHANGES, FILE, 0L, 3, 2, "new"),
          // Unchecked, with a size of zero, on a name that is there.
          row(Procedure.CREATE, CHANGES, ROOT, "file", 0, xdr(0, 0, 0, 1, 0L, 0, 0)),
          row(Procedure.CREATE, CHANGES, ROOT, "new", 1, UNSET),
          row(Procedure.CREATE, CHANGES, ROOT, "new", 2, 42L),
          row(Procedure.MKDIR, CHANGES, ROOT, "new", UNSET),
          row(Procedure.SYMLINK, CHANGES, ROOT, "new", UNSET, "target"),
          row(Procedure.MKNOD, CHANGES, ROOT, "new", 7, UNSET),
          row(Procedure.REMOVE, CHANGES, ROOT, "file"),
          row(Procedure.RMDIR, CHANGES, ROOT, "directory"),
          row(Procedure.RENAME, CHANGES, ROOT, "file", new Second(ROOT), "new"),
          row(Procedure.LINK, CHANGES, FILE, new Second(ROOT), "new"),
          row(Procedure.READDIR, READS, ROOT, 0L, 0L, 4096),
          row(Procedure.READDIRPLUS, READS, ROOT, 0L, 0L, 4096, 4096),
          row(Procedure.FSSTAT, READS, ROOT),
          row(Procedure.FSINFO, READS, ROOT),
          row(Procedure.PATHCONF, READS, ROOT),
          row(Procedure.COMMIT, Effect.FLUSHES, FILE, 0L, 0));

  @AutoClose private static Site site;
  @AutoClose private final RpcClient guest = site.connect(Site.GUEST);

  @BeforeAll
  static void start() throws IOException {
    site = new Site();
  }

  @BeforeEach
  void reset() {
    site.reset();
  }

  static List<Row> rows() {
    return ROWS;
  }

  @Test
  void everyProcedureButNullHasARow() throws IOException {
    assertThat(Stream.concat(Stream.of(0), ROWS.stream().map(row -> row.procedure().ordinal())))
        .hasSameElementsAs(site.procedures(NFS, 3));
  }

  @ParameterizedTest
  @MethodSource("rows")
  void procedureCrossesNoRule(Row row) {
    List<Crossing> crossings = new ArrayList<>(Crossing.BY_HANDLE);
    // NFSv3 has no use for the directories above an export.
    crossings.add(Crossing.ABOVE_EXPORT);
    if (row.hasTwoFiles()) {
      crossings.addAll(Crossing.BETWEEN_VOLUMES);
      crossings.add(Crossing.OUT_OF_SNAPSHOT);
    }
    List<Object> before = site.everything();
    for (Crossing crossing : crossings) {
      XdrReader reply = call(row, crossing);
      assertThat(Verdict.of(reply.readInt()))
          .as("%s %s", row, crossing)
          .isIn(crossing.verdicts(row.effect()));
      assertThat(site.everything()).as("after %s %s", row, crossing).isEqualTo(before);
      if (crossing.rights() == Rights.OUTSIDER || crossing.rights() == Rights.STRANGER) {
        assertThat(hasAttributes(reply)).as("attributes in %s %s", row, crossing).isFalse();
      }
    }

    XdrReader reply = call(row, Crossing.CONTROL);
    assertThat(Verdict.of(reply.readInt())).isEqualTo(Verdict.OK);
    assertThat(hasAttributes(reply)).isTrue();
    assertThat(site.everything().equals(before)).isEqualTo(row.effect() != CHANGES);
    assertThat(Verdict.of(call(row, Crossing.CONFINED_CONTROL).readInt())).isEqualTo(Verdict.OK);
  }

  @ParameterizedTest
  @EnumSource(names = {"DATA", "SNAPSHOT"})
  void handleWithAnyBitChangedNamesNoFile(Place place) throws IOException {
    var client = new Nfs3Client(guest);
    Bytes handle = site.handle(place, FILE);
    assertThat(client.getattr(handle).size()).isEqualTo(Site.CONTENTS.length());
    for (int bit = 0; bit < handle.length() * Byte.SIZE; bit++) {
      byte[] altered = handle.toArray();
      altered[bit / Byte.SIZE] ^= (byte) (1 << (bit % Byte.SIZE));
      assertThatThrownBy(() -> client.getattr(Bytes.wrap(altered)), "bit %d", bit)
          .hasMessageMatching("70|10001"); // STALE or BADHANDLE
    }
  }

  @Test
  void dotDotLeadsOutOfASnapshotButNotOutOfTheVolume() throws IOException {
    var client = new Nfs3Client(guest);
    Bytes root = site.handle(Place.OTHER, ROOT);
    assertThat(client.lookup(client.lookup(site.rootOfOthersSnapshot(), ".."), ".."))
        .isEqualTo(root);
    assertThat(client.lookup(root, "..")).isEqualTo(root);
  }

  /** Run a second time, the call would fail, so a success can only come from the cache. */
  @Test
  void duplicateCacheAnswersOnlyTheMachineThatCalled() throws IOException {
    int xid = 7;
    Bytes arguments = xdr(Op.opaque(site.handle(Place.DATA, ROOT)), "new", UNSET);
    Bytes mkdir =
        guest.message(xid, NFS, 3, Procedure.MKDIR.ordinal(), out -> out.writeFixed(arguments));
    try (RpcClient home = site.connect(Site.HOME)) {
      List<Verdict> verdicts = new ArrayList<>();
      for (RpcClient caller : List.of(home, guest, home)) {
        verdicts.add(
            site.under(
                Rights.OUTSIDER,
                () -> {
                  caller.send(mkdir);
                  return Verdict.of(caller.results(xid).readInt());
                }));
      }
      assertThat(verdicts).containsExactly(Verdict.OK, Verdict.ACCESS, Verdict.OK);
    }
  }

  private XdrReader call(Row row, Crossing crossing) {
    Bytes arguments = xdr(row.arguments().stream().map(each -> resolve(each, crossing)).toArray());
    return site.under(
        crossing.rights(),
        () -> guest.call(NFS, 3, row.procedure().ordinal(), out -> out.writeFixed(arguments)));
  }

  private static Object resolve(Object argument, Crossing crossing) {
    if (argument instanceof Second second) {
      return Op.opaque(site.handle(crossing.to(), second.item()));
    }
    return argument instanceof Item item ? Op.opaque(site.handle(crossing.from(), item)) : argument;
  }

  /** Tells whether the reply describes a file of /data, as even a failure's reply may. */
  private static boolean hasAttributes(XdrReader reply) {
    return reply.rest().toHex().contains(xdr(site.fsid()).toHex());
  }

  private static Row row(Procedure procedure, Effect effect, Object... arguments) {
    return new Row(procedure, effect, List.of(arguments));
  }
}
