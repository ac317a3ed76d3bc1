package pgnfs.border;

import static org.assertj.core.api.Assertions.assertThat;
import static pgnfs.wire.Nfs3Client.MOUNT;

import java.io.IOException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import pgnfs.base.Bytes;
import pgnfs.wire.Op;
import pgnfs.wire.RpcClient;
import pgnfs.xdr.XdrReader;

@Timeout(120)
class MountBordersTest {
  private static final int MNT = 1;
  private static final int DUMP = 2;
  private static final int UMNT = 3;
  private static final int UMNTALL = 4;
  private static final int EXPORT = 5;

  @AutoClose private static Site site;
  @AutoClose private final RpcClient home = site.connect(Site.HOME);
  @AutoClose private final RpcClient guest = site.connect(Site.GUEST);

  @BeforeAll
  static void start() throws IOException {
    site = new Site();
  }

  @AfterEach
  void forgetMounts() {
    call(home, Rights.WRITER, UMNTALL, "");
    call(guest, Rights.WRITER, UMNTALL, "");
  }

  @Test
  void everyProcedureButNullIsTestedHere() throws IOException {
    assertThat(site.procedures(MOUNT, 3)).containsOnly(0, MNT, DUMP, UMNT, UMNTALL, EXPORT);
  }

  /** What is refused gets one answer, whether or not it exists. */
  @ParameterizedTest
  @CsvSource({
    "/data,                                 STRANGER, ACCESS",
    "/data,                                 OUTSIDER, ACCESS",
    "/data,                                 READER,   OK",
    "//./data/directory,                    OUTSIDER, ACCESS",
    "//./data/directory,                    READER,   OK",
    "/data/absent,                          OUTSIDER, ACCESS",
    "/data/absent,                          READER,   NOENT",
    "/data/.snapshots/then,                 OUTSIDER, ACCESS",
    "/data/.snapshots/then,                 READER,   OK",
    "/data,                                 CONFINED, ACCESS",
    "/data/way,                             CONFINED, ACCESS",
    "/data/absent,                          CONFINED, ACCESS",
    "/data/file,                            CONFINED, ACCESS",
    "/data/link,                            CONFINED, ACCESS",
    "/data/.snapshots/then/way/inside,      CONFINED, ACCESS",
    "/data/way/outside/../inside,           CONFINED, ACCESS",
    "/data/way/inside/..,                   CONFINED, ACCESS",
    "/data/way/inside/../outside,           CONFINED, ACCESS",
    "/data/way/inside/absent,               CONFINED, NOENT",
    "/data/way/inside/../beside/directory,  CONFINED, OK",
    "/data/way/inside/.snapshots/then,      CONFINED, OK",
    "/data/../other,                        OUTSIDER, ACCESS",
    "/other/..,                             OUTSIDER, OK",
    "/other/../data,                        OUTSIDER, NOENT",
    "/other/.snapshots/then/../../..,       OUTSIDER, OK",
    "/other/.snapshots/then/../../../data,  OUTSIDER, NOENT"
  })
  void mountCrossesNoRule(String path, Rights rights, Verdict expected) {
    var reply = new XdrReader(call(guest, rights, MNT, path));
    assertThat(Verdict.of(reply.readInt())).isEqualTo(expected);
    if (expected != Verdict.OK) {
      assertThat(reply.remaining()).isZero();
    } else if (path.startsWith("/other")) {
      assertThat(reply.readOpaque()).isEqualTo(site.handle(Place.OTHER, Item.ROOT));
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {DUMP, EXPORT})
  void listNamesOnlyTheVolumesThatTheCallerMayUse(int procedure) {
    call(home, Rights.WRITER, MNT, "/data");
    call(home, Rights.WRITER, MNT, "/other");
    assertThat(call(guest, Rights.STRANGER, procedure, "")).isEqualTo(Op.xdr(false));
    assertThat(call(guest, Rights.OUTSIDER, procedure, "").toString())
        .contains("/other")
        .doesNotContain("/data");
    assertThat(call(guest, Rights.READER, procedure, "").toString()).contains("/other", "/data");
  }

  @ParameterizedTest
  @ValueSource(ints = {UMNT, UMNTALL})
  void unmountingLeavesAnotherMachinesEntry(int procedure) {
    call(home, Rights.WRITER, MNT, "/data");
    call(guest, Rights.OUTSIDER, procedure, "/data");
    assertThat(call(home, Rights.WRITER, DUMP, "").toString()).contains("/data");
    call(home, Rights.WRITER, procedure, "/data");
    assertThat(call(home, Rights.WRITER, DUMP, "")).isEqualTo(Op.xdr(false));
  }

  /** A procedure with no arguments ignores the path. */
  private static Bytes call(RpcClient caller, Rights rights, int procedure, String path) {
    return site.under(
        rights, () -> caller.call(MOUNT, 3, procedure, out -> out.writeString(path)).rest());
  }
}
