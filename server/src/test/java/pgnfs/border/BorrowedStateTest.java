package pgnfs.border;

import static org.assertj.core.api.Assertions.assertThat;
import static pgnfs.wire.FileOps.GETFH;
import static pgnfs.wire.FileOps.putfh;
import static pgnfs.wire.Nfs4Status.OK;

import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import pgnfs.base.Bytes;
import pgnfs.wire.ClientOps;
import pgnfs.wire.Fattr;
import pgnfs.wire.FileOps;
import pgnfs.wire.Nfs4Client;
import pgnfs.wire.Nfs4Connection;
import pgnfs.wire.Nfs4Reply;
import pgnfs.wire.Nfs4Status;
import pgnfs.wire.Op;
import pgnfs.wire.OpenFile;
import pgnfs.wire.StateOps;
import pgnfs.wire.Stateid;

/**
 * The guest calls with the name, client id, session and stateids of a client at home. Under
 * AUTH_SYS these belong to no address, since NAT changes addresses: so as a writer the guest
 * succeeds, which is each test's control.
 */
class BorrowedStateTest extends Version4Fixture {
  private static final List<Rights> SHUT_OUT = List.of(Rights.STRANGER, Rights.OUTSIDER);

  static Stream<Arguments> allRows() {
    return rows(row -> true);
  }

  @ParameterizedTest(name = "{0} in 4.{1}")
  @MethodSource("allRows")
  void anotherClientsStateGivesNoWayIn(Version4Row row, int minor) {
    var trial = new Trial(row, minor);
    List<Object> before = site.data();
    for (Rights rights : SHUT_OUT) {
      Outcome outcome = trial.run(rights, Place.DATA);
      assertThat(outcome.holderKeptAll()).as("%s", outcome).isTrue();
      if (row.effect().namesFile()) {
        assertThat(outcome.status()).as("%s", outcome).isNotEqualTo(OK);
      }
    }
    if (row.effect().namesFile()) {
      // On its own volume the call may succeed.
      Outcome outcome = trial.run(Rights.OUTSIDER, Place.OTHER);
      assertThat(outcome.holderKeptAll()).as("%s", outcome).isTrue();
    }
    if (row.effect().needsWriting()) {
      Outcome outcome = trial.run(Rights.READER, Place.DATA);
      assertThat(outcome.status()).as("%s", outcome).isNotEqualTo(OK);
    }
    assertThat(site.data()).as("after %s", row).isEqualTo(before);

    Outcome control = trial.run(Rights.WRITER, Place.DATA);
    assertThat(control.status()).as("%s", control).isEqualTo(OK);
    assertThat(control.sent()).contains(row.code());
    assertThat(site.data().equals(before)).isEqualTo(row.effect() != Effect.CHANGES);
    if (row.effect().frees()) {
      assertThat(control.holderKeptAll()).as("%s", control).isFalse();
    }
  }

  /** The file changes after the first reply, so a repeat of that can only come from the slot. */
  @ParameterizedTest
  @ValueSource(ints = {1, 2})
  void slotReplaysOnlyToAMachineThatMayUseTheVolume(int minor) {
    Nfs4Client holder = client(connect(Site.HOME, minor), minor);
    Nfs4Connection guest = connect(Site.GUEST, minor);
    Bytes file = site.handle(Place.DATA, Item.FILE);
    Op<?>[] ops = {
      ClientOps.sequence(holder.session(), Attempt.SLOT, 1, true),
      putfh(file),
      FileOps.getattr(Fattr.SIZE),
      FileOps.read(Stateid.ANONYMOUS, 0, 100)
    };
    Nfs4Reply first = holder.connection().send(ops);
    assertThat(first.status()).isEqualTo(OK);
    holder.on(file, FileOps.write(Stateid.ANONYMOUS, 0, "new"));

    for (Rights rights : SHUT_OUT) {
      Nfs4Reply reply = site.under(rights, () -> guest.send(ops));
      assertThat(reply.status()).as("as %s", rights).isNotEqualTo(OK);
      assertThat(reply.results()).as("as %s", rights).hasSizeLessThan(2);
    }
    assertThat(guest.send(ops)).isEqualTo(first);
  }

  /** A repeated OPEN makes the file that was opened the current one. */
  @Test
  void ownerReplaysOnlyToAMachineThatMayUseTheVolume() {
    Nfs4Client holder = client(connect(Site.HOME, 0), 0);
    Nfs4Connection guest = connect(Site.GUEST, 0);
    Op<StateOps.Granted> open = open(holder.newOwner(), "file");
    Stateid id = holder.on(site.handle(Place.DATA, Item.ROOT), open).id();
    Op<?>[] again = {putfh(site.handle(Place.OTHER, Item.ROOT)), open, GETFH};

    Nfs4Reply refused = site.under(Rights.OUTSIDER, () -> guest.send(again));
    assertThat(refused.status()).isNotEqualTo(OK);
    assertThat(refused.results()).hasSize(1);

    Nfs4Reply replayed = guest.send(again);
    assertThat(replayed.get(open).id()).isEqualTo(id);
    assertThat(replayed.get(GETFH)).isEqualTo(site.handle(Place.DATA, Item.FILE));
  }

  /** An owner that starts anew before it has confirmed gives up its open (RFC 7530 16.18.5). */
  @Test
  void unconfirmedOpenYieldsOnlyToAMachineThatMayUseTheVolume() {
    assertThat(confirmAfterGuestsOpen(Rights.OUTSIDER)).isEqualTo(OK);
    assertThat(confirmAfterGuestsOpen(Rights.WRITER)).isEqualTo(Nfs4Status.BAD_STATEID);
  }

  /** Run a second time, the CREATE would fail, so a success can only come from the cache. */
  @Test
  void duplicateCacheAnswersOnlyTheMachineThatCalled() {
    Nfs4Connection home = connect(Site.HOME, 0);
    Op<?>[] ops = {putfh(site.handle(Place.DATA, Item.ROOT)), FileOps.mkdir("new"), GETFH};
    assertThat(
            Stream.of(home, connect(Site.GUEST, 0), home)
                .map(caller -> site.under(Rights.OUTSIDER, () -> caller.sendAs(7, ops)).status()))
        .containsExactly(OK, Nfs4Status.ACCESS, OK);
  }

  private Nfs4Status confirmAfterGuestsOpen(Rights rights) {
    Nfs4Client holder = client(connect(Site.HOME, 0), 0);
    Nfs4Connection guest = connect(Site.GUEST, 0);
    Bytes owner = holder.newOwner();
    Stateid id = holder.on(site.handle(Place.DATA, Item.ROOT), open(owner, "file")).id();
    Bytes own = site.handle(Place.OTHER, Item.ROOT);
    site.under(rights, () -> guest.send(putfh(own), open(owner, "spare")));
    return holder
        .send(putfh(site.handle(Place.DATA, Item.FILE)), StateOps.openConfirm(1, id))
        .status();
  }

  private static Op<StateOps.Granted> open(Bytes owner, String name) {
    return StateOps.open(0, StateOps.READ, StateOps.NONE, owner, StateOps.existing(name));
  }

  private record Outcome(String of, Nfs4Status status, Set<Integer> sent, boolean holderKeptAll) {}

  /** Tries one row, each time on a new holder of an open and a lock in /data. */
  private final class Trial {
    private final Version4Row row;
    private final int minor;
    private final Nfs4Connection home;
    private final Nfs4Connection guest;
    private final Nfs4Client witness;

    Trial(Version4Row row, int minor) {
      this.row = row;
      this.minor = minor;
      home = connect(Site.HOME, minor);
      guest = connect(Site.GUEST, minor);
      witness = client(home, minor);
    }

    Outcome run(Rights rights, Place place) {
      Nfs4Client holder = client(home, minor);
      if (minor > 0) {
        home.call(ClientOps.destroySession(holder.session())); // The attempt makes the only one.
      }
      Attempt attempt = new Attempt(site, holder, guest, rights, place, place).holdingData();
      Nfs4Status status = attempt.run(row.calls());
      String of = "%s in 4.%d as %s on %s".formatted(row, minor, rights, place);
      return new Outcome(of, status, attempt.sentOperations(), holderKeptAll(attempt));
    }

    /**
     * Tells whether the lock keeps others out, and the holder's stateids and sequences are as it
     * left them. It may have lost its session, which any client can replace.
     */
    private boolean holderKeptAll(Attempt attempt) {
      OpenFile held = attempt.held();
      Op<?> test = StateOps.lockt(StateOps.SHARED, attempt.lockedByte(), 1, witness.newOwner());
      if (witness.send(putfh(held.handle()), test).status() != Nfs4Status.DENIED) {
        return false;
      }
      attempt.holder().establish(1);
      try {
        held.unlock(attempt.lockedByte(), 1);
        held.close();
        return true;
      } catch (Nfs4Reply.Refused e) {
        return false;
      }
    }
  }
}
