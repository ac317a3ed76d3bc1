package pgnfs.nfs4;

import static org.assertj.core.api.Assertions.assertThat;
import static pgnfs.wire.Fattr.CHANGE;
import static pgnfs.wire.Fattr.MODE;
import static pgnfs.wire.Fattr.SIZE;
import static pgnfs.wire.Fattr.attribute;
import static pgnfs.wire.FileOps.getattr;
import static pgnfs.wire.FileOps.read;
import static pgnfs.wire.FileOps.remove;
import static pgnfs.wire.FileOps.rename;
import static pgnfs.wire.FileOps.setattr;
import static pgnfs.wire.FileOps.write;
import static pgnfs.wire.Nfs4Status.ACCESS;
import static pgnfs.wire.Nfs4Status.BAD_STATEID;
import static pgnfs.wire.Nfs4Status.DELAY;
import static pgnfs.wire.Nfs4Status.LOCKS_HELD;
import static pgnfs.wire.Nfs4Status.OK;
import static pgnfs.wire.Nfs4Status.OPENMODE;
import static pgnfs.wire.Op.opaque;
import static pgnfs.wire.Op.xdr;
import static pgnfs.wire.StateOps.BOTH;
import static pgnfs.wire.StateOps.NONE;
import static pgnfs.wire.StateOps.READ;
import static pgnfs.wire.StateOps.WRITE;
import static pgnfs.wire.StateOps.delegreturn;
import static pgnfs.wire.StateOps.existing;
import static pgnfs.wire.StateOps.freeStateid;
import static pgnfs.wire.StateOps.testStateids;
import static pgnfs.wire.StateOps.unchecked;
import static pgnfs.wire.Stateid.ANONYMOUS;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import pgnfs.base.Bytes;
import pgnfs.nfs4.state.DelegationCounts;
import pgnfs.nfs4.state.DelegationMode;
import pgnfs.testing.Eventually;
import pgnfs.wire.Fattr;
import pgnfs.wire.Nfs4Client;
import pgnfs.wire.Nfs4Connection.Callback;

/** Who gets a delegation, and what its holder can do with it (RFC 8881 10.4). */
class DelegationTest extends DelegationFixture {
  private static final int CB_GETATTR = 3;
  private static final int CB_RECALL_ANY = 8;

  @Test
  void readDelegationReadsUntilItIsReturned() {
    Held held = delegate(READ);
    Nfs4Client client = held.client();

    assertThat(held.granted().delegation()).isEqualTo(xdr(READ, held.id(), false, 0, 0, 0, ""));
    assertThat(client.on(held.file(), read(held.id(), 0, 9)).text()).isEqualTo("old");
    assertFails(OPENMODE, () -> client.on(held.file(), write(held.id(), 0, "new")));
    assertFails(LOCKS_HELD, () -> client.call(freeStateid(held.id())));
    assertFails(BAD_STATEID, () -> client.on(root, delegreturn(held.id())));
    assertFails(BAD_STATEID, () -> client(1).on(held.file(), delegreturn(held.id())));
    assertThat(client.call(testStateids(held.id()))).containsExactly(OK);
    assertThat(counts()).isEqualTo(new DelegationCounts(1, 0, 1, 0, 0));

    held.giveBack();

    assertFails(BAD_STATEID, () -> client.on(held.file(), read(held.id(), 0, 9)));
    assertThat(counts()).isEqualTo(new DelegationCounts(0, 0, 1, 0, 0));
  }

  @Test
  void writeDelegationPromisesNoRoom() {
    Held held = delegate(WRITE);

    assertThat(held.granted().delegation())
        .isEqualTo(xdr(WRITE, held.id(), false, 1, 0L, 0, 0, 0, ""));
    held.client().on(held.file(), write(held.id(), 3, "er"));
    assertThat(held.client().on(held.file(), read(held.id(), 0, 9)).text()).isEqualTo("older");
  }

  @Test
  void settingLimitsTheKinds() throws IOException {
    create("a", "b", "c");
    mode = DelegationMode.READ;
    restart();
    Nfs4Client client = client(2);
    assertThat(open(client, "a", BOTH).kind()).isEqualTo(NONE);
    assertThat(open(client, "b", READ).kind()).isEqualTo(READ);
    client.establish(2);

    mode = DelegationMode.OFF;
    restart();
    assertThat(open(client(2), "c", READ).kind()).isEqualTo(NONE);
  }

  @Test
  void fileThatIsOpenInConflictIsNotDelegated() {
    create("read", "written", "own");
    Nfs4Client other = client(1);
    other.open(root, existing("read"), READ, NONE);
    other.open(root, existing("written"), WRITE, NONE);
    Nfs4Client client = client(1);
    client.open(root, existing("own"), WRITE, NONE);

    assertThat(open(client, "written", READ | 0x100).granted().delegation())
        .isEqualTo(xdr(3, 1, false));
    assertThat(open(client, "own", READ).kind()).isEqualTo(NONE);
    assertThat(open(client, "read", BOTH).close().kind()).isEqualTo(NONE);
    assertThat(open(client, "read", READ).kind()).isEqualTo(READ);
    assertThat(open(client(1), "read", READ).kind()).isEqualTo(READ);
    assertThat(open(client(0), "read", READ).kind()).isEqualTo(NONE);
    assertThat(counts().recalled()).isZero();
  }

  @ParameterizedTest
  @ValueSource(ints = {READ, WRITE})
  void holdersOwnChangesRecallNothing(int access) {
    Held held = delegate(access);
    Nfs4Client client = held.client();

    openFile(client).write(0, "new").lockAll().close();
    client.on(held.file(), setattr(ANONYMOUS, attribute(MODE, 0600)));
    client.on(root, root, rename(FILE, "moved"));
    client.on(root, remove("moved"));

    assertThat(counts().recalled()).isZero();
    assertThat(client.on(held.file(), read(held.id(), 0, 9)).text()).isEqualTo("new");
    held.giveBack();
    awaitGone(client, held.file());
  }

  @Test
  void ownerTruncatesAReadOnlyFileOnlyThroughAnOpen() {
    Nfs4Client owner = client(2);
    owner.connection().as(USER);
    Held held = open(owner, root, unchecked(FILE, attribute(MODE, 0444)), WRITE, owner.newOwner());
    Fattr size = attribute(SIZE, 1L);

    assertFails(ACCESS, () -> owner.on(held.file(), setattr(ANONYMOUS, size)));
    assertFails(DELAY, () -> owner.on(held.file(), setattr(held.id(), size)));
    held.yieldOnRecall();

    owner.on(held.file(), setattr(held.granted().id(), size));
    assertHas(owner, held.file(), size);
  }

  @Test
  void anotherMountOfALinuxClientCountsAsAnotherClient() {
    create("read", "written");
    Nfs4Client linux = client(2);
    Bytes first = xdr(linux.id(), opaque(xdr(Bytes.utf8("open id:"), 41, 1L)));
    Bytes second = xdr(linux.id(), opaque(xdr(Bytes.utf8("open id:"), 42, 1L)));
    Held read = open(linux, root, existing("read"), READ, first).close();
    Held written = open(linux, root, existing("written"), WRITE, first).close();

    open(linux, root, existing("written"), BOTH, first).close();
    open(linux, root, existing("read"), READ, second).close();
    assertThat(counts().recalled()).isZero();

    assertFails(DELAY, () -> linux.on(root, remove("read")));
    read.yieldOnRecall();
    assertFails(DELAY, () -> open(linux, root, existing("written"), READ, second));
    written.yieldOnRecall();
  }

  @Test
  void othersSeeTheSizeThatAWriterHasYetToSend() {
    Held held = delegate(WRITE);
    Nfs4Client other = client(1);
    long change = held.change();

    assertThat(askThrough(held, other, change, 3)).isEqualTo(xdr(change, 3L));
    assertThat(askThrough(held, other, change + 1, 70)).isEqualTo(xdr(change + 1, 70L));
    assertThat(askThrough(held, other, change + 1, 70)).isEqualTo(xdr(change + 2, 70L));

    Fattr last = held.isRecalledBy(() -> other.on(held.file(), getattr(SIZE)));
    assertThat(last.values()).isEqualTo(xdr(3L));
  }

  @Test
  void writerThatGivesNoAttributesIsRecalled() {
    Held held = delegate(WRITE);
    CompletableFuture<Fattr> size =
        Eventually.inThread(() -> client(0).on(held.file(), getattr(SIZE)));

    Callback call = held.client().connection().awaitCallback();
    held.client().connection().answer(call, 0, xdr(0, ""));
    held.yieldOnRecall();

    assertThat(size.join().values()).isEqualTo(xdr(3L));
  }

  @Test
  void fileThatWasRecalledTwiceIsLeftAloneForAMinute() {
    create(FILE);
    Nfs4Client reader = client(1);
    Nfs4Client writer = client(1);
    for (int i = 0; i < 2; i++) {
      delegate(reader, FILE, READ).isRecalledBy(() -> openFile(writer)).close();
    }

    assertThat(open(reader, FILE, READ).close().kind()).isEqualTo(NONE);
    passLease(reader);
    passLease(reader);
    assertThat(open(reader, FILE, READ).kind()).isEqualTo(READ);
  }

  @Test
  void clientThatIsOftenRecalledGetsNoFreshFiles() {
    create(IntStream.rangeClosed(0, 8).mapToObj(i -> "f" + i).toArray(String[]::new));
    Nfs4Client consumer = client(1);
    Nfs4Client producer = client(1);
    for (int i = 0; i < 8; i++) {
      String name = "f" + i;
      delegate(consumer, name, READ).isRecalledBy(() -> producer.on(root, remove(name)));
    }

    assertThat(open(consumer, "f8", READ).kind()).isEqualTo(NONE);
    assertThat(open(producer, "f8", READ).kind()).isEqualTo(READ);
  }

  @Test
  void atTheLimitClientsAreAskedToKeepHalf() throws IOException {
    create(IntStream.rangeClosed(0, 32).mapToObj(i -> "f" + i).toArray(String[]::new));
    restart(() -> {}, 512 << 10); // Room for 32 delegations, and 2 sessions.
    Nfs4Client client = client(1);
    Bytes owner = client.newOwner();
    List<Held> held = new ArrayList<>();
    for (int i = 0; i <= 32; i++) {
      held.add(open(client, root, existing("f" + i), READ, owner).close());
    }
    assertThat(held.stream().map(Held::kind)).endsWith(READ, NONE);
    assertThat(counts().read()).isEqualTo(32);

    pass(Duration.ofSeconds(1));

    Callback call = client.connection().awaitCallback();
    assertThat(call.operation()).isEqualTo(xdr(CB_RECALL_ANY, 16, 1, 3));
    client.connection().answer(call);
    held.get(0).giveBack();
    assertThat(open(client, "f32", READ).kind()).isEqualTo(READ);
  }

  /** Has another client ask for the change attribute and the size, and the holder give these. */
  private static Bytes askThrough(Held held, Nfs4Client other, long change, long size) {
    CompletableFuture<Fattr> seen =
        Eventually.inThread(() -> other.on(held.file(), getattr(CHANGE, SIZE)));
    Callback call = held.client().connection().awaitCallback();
    assertThat(call.operation()).isEqualTo(xdr(CB_GETATTR, opaque(held.file()), 1, 0x18));
    held.client().connection().answer(call, 0, xdr(attribute(CHANGE, change).and(SIZE, size)));
    return seen.join().values();
  }
}
