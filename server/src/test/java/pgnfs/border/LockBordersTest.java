package pgnfs.border;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static pgnfs.border.Effect.EVICTS;
import static pgnfs.border.Effect.NONE;
import static pgnfs.border.Effect.READS;
import static pgnfs.border.Effect.RELEASES;
import static pgnfs.border.Effect.RESERVES;
import static pgnfs.border.LockHosts.NLM;
import static pgnfs.wire.Op.xdr;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiFunction;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import pgnfs.base.Bytes;
import pgnfs.cli.service.PortmapSettings;
import pgnfs.observe.StateCounts;
import pgnfs.wire.Op;
import pgnfs.wire.RpcClient;
import pgnfs.xdr.XdrReader;

/** NLM, and the status monitor, whose notice of a restart frees locks. */
@Timeout(120)
class LockBordersTest {
  private static final int NSM = 100_024;
  private static final int LOCK = 2;
  private static final int UNLOCK = 4;
  private static final int LOCK_MSG = 7;
  private static final int GRANTED_MSG = 10;
  private static final int UNSHARE = 21;
  private static final int MSG_TO_RES = 5;

  // The values of nlm4_stats.
  private static final int GRANTED = 0;
  private static final int DENIED = 1;
  private static final int BLOCKED = 3;
  private static final Map<Integer, Verdict> VERDICTS =
      Map.of(GRANTED, Verdict.OK, 6, Verdict.ROFS, 7, Verdict.STALE, 9, Verdict.ACCESS);

  // The bytes of a holder's own part of the file.
  private static final int HELD = 0;
  private static final int AWAITED = 2;
  private static final int OFFERED = 4;
  private static final int FREE = 6;
  private static final int PART_BYTES = 8;

  /** The arguments are made of a holder, and of the handle that the call is to carry. */
  private record Row(
      int program, int procedure, Effect effect, BiFunction<Holder, Bytes, Bytes> arguments) {
    boolean isMessage() {
      return program == NLM && procedure >= 6 && procedure <= 9;
    }

    @Override
    public String toString() {
      return (program == NLM ? "NLM " : "NSM ") + procedure + ", which " + effect;
    }
  }

  private static final List<Row> ROWS =
      Stream.of(
              rows(READS, (h, file) -> xdr(h.name, true, h.lock(file, FREE)), 1, 6),
              rows(READS, (h, file) -> h.request(file, FREE, false, false), LOCK, LOCK_MSG, 22),
              rows(RESERVES, (h, file) -> h.request(file, FREE, false, true), LOCK, LOCK_MSG, 22),
              rows(RELEASES, (h, file) -> xdr(h.name, true, true, h.lock(file, AWAITED)), 3, 8),
              rows(RELEASES, (h, file) -> xdr(h.name, h.lock(file, HELD)), UNLOCK, 9),
              rows(EVICTS, (h, file) -> xdr(Op.opaque(h.offer), DENIED), 15), // GRANTED_RES
              // SHARE and UNSHARE, for reading and with no deny mode.
              rows(READS, (h, file) -> xdr(h.name, h.name, Op.opaque(file), "", 0, 1, 0), 20, 21),
              rows(EVICTS, (h, file) -> xdr(h.name, 3), 23), // FREE_ALL
              Stream.of(
                  new Row(NSM, 1, NONE, (h, file) -> xdr(h.name)), // STAT
                  new Row(NSM, 6, EVICTS, (h, file) -> xdr(h.name, 3)))) // NOTIFY
          .flatMap(rows -> rows)
          .toList();

  private static final AtomicInteger HOLDERS = new AtomicInteger();

  @AutoClose private static LockHosts hosts;
  @AutoClose private static Site site;
  @AutoClose private final RpcClient home = site.connect(Site.HOME);
  @AutoClose private final RpcClient guest = site.connect(Site.GUEST);

  @BeforeAll
  static void start() throws IOException {
    hosts = new LockHosts();
    site = new Site(new PortmapSettings(null, null, hosts.port()));
  }

  static Stream<Row> rows() {
    return ROWS.stream();
  }

  static Stream<Row> rowsWithAFile() {
    return rows().filter(row -> row.effect().namesFile());
  }

  @Test
  void everyProcedureButNullHasARow() throws IOException {
    for (int program : List.of(NLM, NSM)) {
      Stream<Integer> listed = rows().filter(row -> row.program() == program).map(Row::procedure);
      assertThat(Stream.concat(Stream.of(0), listed))
          .hasSameElementsAs(site.procedures(program, program == NLM ? 4 : 1));
    }
  }

  @ParameterizedTest
  @MethodSource("rowsWithAFile")
  void procedureCrossesNoRule(Row row) throws Exception {
    List<Object> files = site.everything();
    for (Crossing crossing : Crossing.BY_HANDLE) {
      var holder = new Holder(guest);
      StateCounts before = site.counts();
      Verdict verdict = call(row, guest, holder, crossing.rights(), crossing.from());
      // A machine can give up its own lock on a file that has left its export.
      boolean isOwn =
          crossing.rights() == Rights.CONFINED
              && (row.effect() == RELEASES || row.procedure() == UNSHARE);
      assertThat(verdict)
          .as("%s %s", row, crossing)
          .isIn(isOwn ? Set.of(Verdict.OK) : crossing.verdicts(row.effect()));
      if (verdict != Verdict.OK) {
        assertThat(site.counts()).as("after %s %s", row, crossing).isEqualTo(before);
      }
    }

    var holder = new Holder(guest);
    int before = locksAndWaiters();
    assertThat(call(row, guest, holder, Rights.WRITER, Place.DATA)).isEqualTo(Verdict.OK);
    boolean locks = List.of(LOCK, LOCK_MSG, 22).contains(row.procedure());
    assertThat(locksAndWaiters() - before).isEqualTo(row.effect().frees() ? -1 : locks ? 1 : 0);
    assertThat(site.everything()).isEqualTo(files);
  }

  @ParameterizedTest
  @MethodSource("rows")
  void machineFreesNoLockByClaimingItsHoldersName(Row row) throws Exception {
    var holder = new Holder(home);
    for (Rights rights : Rights.values()) {
      int before = locksAndWaiters();
      call(row, guest, holder, rights, Place.DATA);
      assertThat(locksAndWaiters())
          .as("after %s as %s", row, rights)
          .isGreaterThanOrEqualTo(before);
    }

    int before = locksAndWaiters();
    call(row, home, holder, Rights.WRITER, Place.DATA);
    assertThat(locksAndWaiters() < before).isEqualTo(row.effect().frees());
  }

  private static int locksAndWaiters() {
    StateCounts counts = site.counts();
    return counts.locks() + counts.lockWaiters();
  }

  /** A call that meets another's lock was admitted, and counts as OK. */
  private static Verdict call(Row row, RpcClient caller, Holder holder, Rights rights, Place place)
      throws InterruptedException {
    Bytes arguments = row.arguments().apply(holder, site.handle(place, Item.FILE));
    XdrReader results = site.under(rights, () -> send(caller, row, arguments));
    if (!row.effect().namesFile()) {
      return Verdict.OK; // It has no status.
    }
    if (row.isMessage()) {
      if (rights == Rights.STRANGER) {
        return Verdict.ACCESS; // It is ignored. Results would upset the next wait for some.
      }
      results = hosts.await(row.procedure() + MSG_TO_RES);
    }
    assertThat(results.readOpaque()).as("the cookie").hasToString(holder.name);
    int status = results.readInt();
    return requireNonNull(VERDICTS.get(status == DENIED ? GRANTED : status), "status " + status);
  }

  private static XdrReader send(RpcClient caller, Row row, Bytes arguments) throws IOException {
    int version = row.program() == NLM ? 4 : 1;
    return caller.call(row.program(), version, row.procedure(), out -> out.writeFixed(arguments));
  }

  private static Stream<Row> rows(
      Effect effect, BiFunction<Holder, Bytes, Bytes> arguments, Integer... procedures) {
    return Stream.of(procedures).map(procedure -> new Row(NLM, procedure, effect, arguments));
  }

  /** A new host that holds a lock, waits for a second, and has been offered a third. */
  private static final class Holder {
    private final int number = HOLDERS.incrementAndGet();
    private final String name = "host " + number;
    private final Bytes offer;

    Holder(RpcClient rpc) throws IOException, InterruptedException {
      Bytes file = site.handle(Place.DATA, Item.FILE);
      assertThat(status(rpc, LOCK, request(file, HELD, false, true))).isEqualTo(GRANTED);
      for (int at : List.of(AWAITED, OFFERED)) {
        Bytes blocking = xdr(name, false, true, lock("rival", file, at), false, 1);
        assertThat(status(rpc, LOCK, blocking)).isEqualTo(GRANTED);
        assertThat(status(rpc, LOCK_MSG, request(file, at, true, true))).isEqualTo(BLOCKED);
      }
      assertThat(status(rpc, UNLOCK, xdr(name, lock("rival", file, OFFERED)))).isEqualTo(GRANTED);
      offer = hosts.await(GRANTED_MSG).readOpaque();
    }

    /** Returns the arguments of LOCK. The cookie is the host's name, as in every call here. */
    Bytes request(Bytes file, int at, boolean waits, boolean exclusive) {
      return xdr(name, waits, exclusive, lock(file, at), false, 1);
    }

    Bytes lock(Bytes file, int at) {
      return lock(name, file, at);
    }

    private Bytes lock(String host, Bytes file, int at) {
      return xdr(host, Op.opaque(file), "owner", number, (long) number * PART_BYTES + at, 1L);
    }

    private static int status(RpcClient rpc, int procedure, Bytes arguments)
        throws IOException, InterruptedException {
      XdrReader reply = rpc.call(NLM, 4, procedure, out -> out.writeFixed(arguments));
      XdrReader results = procedure == LOCK_MSG ? hosts.await(LOCK_MSG + MSG_TO_RES) : reply;
      results.readOpaque();
      return results.readInt();
    }
  }
}
