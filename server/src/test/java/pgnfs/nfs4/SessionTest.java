package pgnfs.nfs4;

import static org.assertj.core.api.Assertions.assertThat;
import static pgnfs.wire.ClientOps.bindConnection;
import static pgnfs.wire.ClientOps.createSession;
import static pgnfs.wire.ClientOps.destroySession;
import static pgnfs.wire.ClientOps.exchangeId;
import static pgnfs.wire.ClientOps.sequence;
import static pgnfs.wire.FileOps.GETFH;
import static pgnfs.wire.FileOps.PUTROOTFH;
import static pgnfs.wire.FileOps.lookup;
import static pgnfs.wire.FileOps.mkdir;
import static pgnfs.wire.FileOps.putfh;
import static pgnfs.wire.FileOps.read;
import static pgnfs.wire.FileOps.readdir;
import static pgnfs.wire.FileOps.remove;
import static pgnfs.wire.Nfs4Status.BADSESSION;
import static pgnfs.wire.Nfs4Status.BADSLOT;
import static pgnfs.wire.Nfs4Status.CONN_NOT_BOUND_TO_SESSION;
import static pgnfs.wire.Nfs4Status.NOENT;
import static pgnfs.wire.Nfs4Status.NOT_ONLY_OP;
import static pgnfs.wire.Nfs4Status.OK;
import static pgnfs.wire.Nfs4Status.OP_NOT_IN_SESSION;
import static pgnfs.wire.Nfs4Status.REP_TOO_BIG;
import static pgnfs.wire.Nfs4Status.REP_TOO_BIG_TO_CACHE;
import static pgnfs.wire.Nfs4Status.REQ_TOO_BIG;
import static pgnfs.wire.Nfs4Status.RETRY_UNCACHED_REP;
import static pgnfs.wire.Nfs4Status.SEQUENCE_POS;
import static pgnfs.wire.Nfs4Status.SEQ_FALSE_RETRY;
import static pgnfs.wire.Nfs4Status.SEQ_MISORDERED;
import static pgnfs.wire.Nfs4Status.TOOSMALL;
import static pgnfs.wire.Nfs4Status.TOO_MANY_OPS;
import static pgnfs.wire.Op.xdr;
import static pgnfs.wire.Stateid.ANONYMOUS;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import pgnfs.base.Bytes;
import pgnfs.testing.Eventually;
import pgnfs.wire.ClientOps.Exchanged;
import pgnfs.wire.ClientOps.Limits;
import pgnfs.wire.ClientOps.NewSession;
import pgnfs.wire.Nfs4Connection;
import pgnfs.wire.Nfs4Reply;
import pgnfs.wire.Nfs4Status;
import pgnfs.wire.Op;

/** Sessions, their slots and their limits (RFC 8881 2.10.6, 18.36 and 18.46). */
class SessionTest extends Nfs4Fixture {
  private Nfs4Connection wire;
  private Exchanged offer;

  @BeforeEach
  void introduce() {
    wire = connect(1);
    offer = wire.call(exchangeId("a", 1, 0));
  }

  @Test
  void creationIsReplayedAndMustComeInOrder() {
    NewSession first = newSession(Limits.AMPLE);
    assertThat(newSession(Limits.AMPLE)).isEqualTo(first);
    assertStatus(
        SEQ_MISORDERED,
        wire.send(createSession(offer.clientId(), offer.sequence() + 2, Limits.AMPLE)));
    assertThat(wire.call(createSession(offer.clientId(), offer.sequence() + 1, Limits.AMPLE)).id())
        .isNotEqualTo(first.id());
  }

  @Test
  void boundlessWishesAreCutDownAndUselessOnesRefused() {
    assertFails(TOOSMALL, () -> newSession(new Limits(20, 4096, 0, 8, 1)));
    assertFails(TOOSMALL, () -> newSession(new Limits(4096, 4096, 0, 8, 0)));
    Limits fore = newSession(new Limits(-1, -1, -1, -1, -1)).fore();
    assertThat(fore).isEqualTo(new Limits(fore.request(), fore.request(), 4096, 256, 64));
    assertThat(fore.request()).isBetween((1 << 20) + 512, 2 << 20);
  }

  @Test
  void eachSlotCountsFromOneOnItsOwn() {
    Bytes id = newSession(Limits.AMPLE).id();
    assertStatus(SEQ_MISORDERED, wire.send(sequence(id, 0, 0, false)));
    assertStatus(SEQ_MISORDERED, wire.send(sequence(id, 0, 2, false)));
    wire.call(sequence(id, 0, 1, false));
    wire.call(sequence(id, 0, 2, false));
    assertStatus(SEQ_MISORDERED, wire.send(sequence(id, 0, 1, false)));
    wire.call(sequence(id, 7, 1, false));
    assertStatus(BADSLOT, wire.send(sequence(id, 8, 1, false)));
    assertStatus(BADSLOT, wire.send(sequence(id, -1, 1, false)));
    assertStatus(BADSESSION, wire.send(sequence(xdr(offer.clientId(), 0L), 0, 3, false)));
  }

  @Test
  void retryOnAnyConnectionGetsTheFirstReply() {
    Op<?>[] ops = {
      sequence(newSession(Limits.AMPLE).id(), 0, 1, true), putfh(root), mkdir("d"), GETFH
    };
    Nfs4Reply first = wire.send(ops);
    assertStatus(OK, first);
    wire.close();
    assertThat(connect(1).send(ops)).isEqualTo(first);
  }

  @Test
  void failureIsReplayedToo() {
    Op<?>[] ops = {sequence(newSession(Limits.AMPLE).id(), 0, 1, true), putfh(root), remove(FILE)};
    assertStatus(NOENT, wire.send(ops));
    openFile(client(1));
    assertStatus(NOENT, wire.send(ops));
  }

  @Test
  void retryOfALongUncachedReplyFailsAtItsSecondOperation() {
    Op<?>[] ops = {
      sequence(newSession(Limits.AMPLE).id(), 0, 1, false),
      putfh(longFile()),
      read(ANONYMOUS, 0, 2000)
    };
    assertStatus(OK, wire.send(ops));
    Nfs4Reply retry = wire.send(ops);
    assertStatus(RETRY_UNCACHED_REP, retry);
    assertThat(retry.results()).hasSize(1);
  }

  @Test
  void anotherRequestOrUserNeverGetsACachedReply() {
    Op<Integer> slot = sequence(newSession(Limits.AMPLE).id(), 0, 1, true);
    assertStatus(OK, wire.send(slot, PUTROOTFH));
    assertStatus(SEQ_FALSE_RETRY, wire.send(slot, PUTROOTFH, GETFH));
    assertStatus(SEQ_FALSE_RETRY, wire.as(USER).send(slot, PUTROOTFH));
  }

  @Test
  void oversizedRequestLeavesItsSlotUnused() {
    Op<Integer> slot = sequence(newSession(new Limits(512, 4096, 512, 3, 1)).id(), 0, 1, false);
    assertStatus(TOO_MANY_OPS, wire.send(slot, PUTROOTFH, PUTROOTFH, PUTROOTFH));
    assertStatus(REQ_TOO_BIG, wire.send(slot, PUTROOTFH, lookup("a".repeat(512))));
    assertStatus(OK, wire.send(slot, PUTROOTFH, GETFH));
  }

  @Test
  void replyMayFillItsLimitButNotPassIt() {
    Bytes id = newSession(new Limits(4096, 1024, 512, 8, 4)).id();
    Op<Bytes> file = putfh(longFile());
    // The RPC header, the COMPOUND's, and the results of SEQUENCE, PUTFH and an empty READ.
    int overhead = 24 + 16 + 44 + 8 + 16;
    assertStatus(
        OK, wire.send(sequence(id, 0, 1, false), file, read(ANONYMOUS, 0, 1024 - overhead)));
    assertStatus(
        REP_TOO_BIG,
        wire.send(sequence(id, 1, 1, false), file, read(ANONYMOUS, 0, 1025 - overhead)));
    assertStatus(OK, wire.send(sequence(id, 2, 1, true), file, read(ANONYMOUS, 0, 512 - overhead)));
    assertStatus(
        REP_TOO_BIG_TO_CACHE,
        wire.send(sequence(id, 3, 1, true), file, read(ANONYMOUS, 0, 513 - overhead)));
  }

  @Test
  void changeWhoseReplyWouldNotFitIsNotMade() {
    Bytes id = newSession(new Limits(4096, 4096, 108, 8, 1)).id();
    assertStatus(
        REP_TOO_BIG_TO_CACHE, wire.send(sequence(id, 0, 1, true), putfh(root), mkdir("d")));
    assertStatus(NOENT, wire.send(sequence(id, 0, 2, false), putfh(root), lookup("d")));
  }

  @Test
  void operationsHaveTheirPlaces() {
    Bytes id = newSession(Limits.AMPLE).id();
    assertStatus(OP_NOT_IN_SESSION, wire.send(PUTROOTFH));
    assertStatus(NOT_ONLY_OP, wire.send(exchangeId("b", 1, 0), PUTROOTFH));
    assertStatus(SEQUENCE_POS, wire.send(sequence(id, 0, 1, false), sequence(id, 1, 1, false)));
    assertStatus(NOT_ONLY_OP, wire.send(sequence(id, 0, 2, false), bindConnection(id)));
    assertStatus(NOT_ONLY_OP, wire.send(sequence(id, 0, 3, false), destroySession(id), PUTROOTFH));
    assertStatus(OK, wire.send(sequence(id, 0, 4, false), destroySession(id)));
    assertStatus(BADSESSION, wire.send(sequence(id, 0, 5, false)));
  }

  @Test
  void onlyABoundConnectionDestroysASession() {
    Bytes id = newSession(Limits.AMPLE).id();
    Nfs4Connection second = connect(1);
    assertStatus(CONN_NOT_BOUND_TO_SESSION, second.send(destroySession(id)));
    assertThat(second.call(bindConnection(id))).isEqualTo(3);
    second.call(destroySession(id));
  }

  @Test
  void connectionsWorkAtOnceEachInASlot() {
    Bytes id = newSession(Limits.AMPLE).id();
    List<CompletableFuture<List<Nfs4Status>>> workers =
        IntStream.range(0, 4)
            .mapToObj(
                slot -> {
                  Nfs4Connection own = connect(1);
                  return Eventually.inThread(
                      () ->
                          IntStream.rangeClosed(1, 10)
                              .mapToObj(
                                  turn ->
                                      own.send(
                                              sequence(id, slot, turn, true),
                                              putfh(root),
                                              mkdir(slot + "-" + turn))
                                          .status())
                              .toList());
                })
            .toList();
    workers.forEach(worker -> assertThat(worker.join()).containsOnly(OK));
    assertThat(client(1).on(root, readdir(0, 8192)).names()).hasSize(40);
  }

  private NewSession newSession(Limits fore) {
    return wire.call(createSession(offer.clientId(), offer.sequence(), fore));
  }

  private Bytes longFile() {
    return openFile(client(1)).write(0, "a".repeat(2000)).handle();
  }
}
