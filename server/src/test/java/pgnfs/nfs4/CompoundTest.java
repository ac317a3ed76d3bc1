package pgnfs.nfs4;

import static org.assertj.core.api.Assertions.assertThat;
import static pgnfs.wire.ClientOps.RECLAIM_COMPLETE;
import static pgnfs.wire.ClientOps.renew;
import static pgnfs.wire.Fattr.MODE;
import static pgnfs.wire.Fattr.SIZE;
import static pgnfs.wire.Fattr.TIME_MODIFY_SET;
import static pgnfs.wire.Fattr.attribute;
import static pgnfs.wire.FileOps.GETFH;
import static pgnfs.wire.FileOps.PUTROOTFH;
import static pgnfs.wire.FileOps.RESTORE;
import static pgnfs.wire.FileOps.SAVE;
import static pgnfs.wire.FileOps.allocate;
import static pgnfs.wire.FileOps.cloneRange;
import static pgnfs.wire.FileOps.commit;
import static pgnfs.wire.FileOps.copy;
import static pgnfs.wire.FileOps.deallocate;
import static pgnfs.wire.FileOps.getattr;
import static pgnfs.wire.FileOps.getxattr;
import static pgnfs.wire.FileOps.listxattrs;
import static pgnfs.wire.FileOps.lookup;
import static pgnfs.wire.FileOps.mkdir;
import static pgnfs.wire.FileOps.putfh;
import static pgnfs.wire.FileOps.read;
import static pgnfs.wire.FileOps.readdir;
import static pgnfs.wire.FileOps.rename;
import static pgnfs.wire.FileOps.seek;
import static pgnfs.wire.FileOps.setattr;
import static pgnfs.wire.FileOps.setxattr;
import static pgnfs.wire.FileOps.symlink;
import static pgnfs.wire.FileOps.verify;
import static pgnfs.wire.FileOps.write;
import static pgnfs.wire.Nfs4Status.BADHANDLE;
import static pgnfs.wire.Nfs4Status.BADXDR;
import static pgnfs.wire.Nfs4Status.DELAY;
import static pgnfs.wire.Nfs4Status.MINOR_VERS_MISMATCH;
import static pgnfs.wire.Nfs4Status.NOFILEHANDLE;
import static pgnfs.wire.Nfs4Status.NOTSUPP;
import static pgnfs.wire.Nfs4Status.OK;
import static pgnfs.wire.Nfs4Status.OP_ILLEGAL;
import static pgnfs.wire.Nfs4Status.RESOURCE;
import static pgnfs.wire.Nfs4Status.RESTOREFH;
import static pgnfs.wire.Op.xdr;
import static pgnfs.wire.StateOps.BOTH;
import static pgnfs.wire.StateOps.EXCLUSIVE;
import static pgnfs.wire.StateOps.NONE;
import static pgnfs.wire.StateOps.PREVIOUS;
import static pgnfs.wire.StateOps.READ;
import static pgnfs.wire.StateOps.SHARED;
import static pgnfs.wire.StateOps.existing;
import static pgnfs.wire.StateOps.guarded;
import static pgnfs.wire.StateOps.lock;
import static pgnfs.wire.StateOps.lockt;
import static pgnfs.wire.StateOps.locku;
import static pgnfs.wire.StateOps.newLocker;
import static pgnfs.wire.StateOps.open;
import static pgnfs.wire.StateOps.testStateids;
import static pgnfs.wire.StateOps.unchecked;
import static pgnfs.wire.Stateid.ANONYMOUS;
import static pgnfs.wire.Stateid.CURRENT;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import pgnfs.base.Bytes;
import pgnfs.testing.Eventually;
import pgnfs.wire.Fattr;
import pgnfs.wire.FileOps.Content;
import pgnfs.wire.Nfs4Client;
import pgnfs.wire.Nfs4Connection;
import pgnfs.wire.Nfs4Reply;
import pgnfs.wire.Nfs4Status;
import pgnfs.wire.Op;
import pgnfs.wire.OpenFile;
import pgnfs.wire.StateOps.Granted;
import pgnfs.wire.Stateid;

/** How a COMPOUND runs (RFC 8881 16.2), also when it has to wait or is malformed. */
class CompoundTest extends Nfs4Fixture {
  private static final Bytes GARBAGE_ARGS = xdr(4);

  @Test
  void compoundThatMovesToAWorkerRunsEachOperationOnce() throws IOException {
    String text = "a".repeat(50_000);
    Nfs4Client before = client(1);
    before.open(before.follow(root, mkdir("d")), guarded(FILE), BOTH, NONE).write(0, text);
    before.establish(2); // So that there is no grace period.
    restart();

    Nfs4Client client = client(1);
    openFile(client);
    // The first round finds the names cold, the second only the contents, and the third nothing.
    for (int count : List.of(0, text.length(), text.length())) {
      Op<Granted> opening = open(0, BOTH, NONE, client.newOwner(), existing(FILE));
      Op<Stateid> locking = lock(EXCLUSIVE, false, 0, 1, newLocker(0, CURRENT, client.newOwner()));
      Op<Content> reading = read(CURRENT, 0, count);
      Op<Stateid> unlocking = locku(0, CURRENT, 0, 1);
      Nfs4Reply reply =
          client.send(
              PUTROOTFH,
              lookup(volume),
              SAVE,
              lookup("d"),
              opening,
              locking,
              reading,
              unlocking,
              RESTORE,
              readdir(0, 4096),
              GETFH);
      assertThat(reply.get(opening).id().seqid()).isEqualTo(1);
      assertThat(reply.get(reading).text()).isEqualTo(text.substring(0, count));
      assertThat(reply.get(unlocking).seqid()).isEqualTo(2);
      assertThat(reply.get(GETFH)).isEqualTo(root);
    }
  }

  @Test
  void retryOfARequestThatStillWaitsIsDelayed() {
    Op<?>[] ops = {client(1).nextSequence(), putfh(root), mkdir("d")};
    relay.goDown();
    List<CompletableFuture<Nfs4Status>> twins =
        Stream.of(connect(1), connect(1))
            .map(wire -> Eventually.inThread(() -> wire.send(ops).status()))
            .toList();
    Eventually.await("one is answered", () -> twins.stream().anyMatch(Future::isDone));
    relay.comeUp();
    assertThat(twins.stream().map(CompletableFuture::join)).containsExactlyInAnyOrder(OK, DELAY);
    assertStatus(OK, connect(1).send(ops));
  }

  @Test
  void emptyCompoundSucceedsInEachKnownVersion() {
    IntStream.of(0, 1, 2).forEach(minor -> assertStatus(OK, connect(minor).send()));
    IntStream.of(3, -1)
        .forEach(minor -> assertStatus(MINOR_VERS_MISMATCH, connect(minor).send(PUTROOTFH)));
  }

  @Test
  void operationIsIllegalOrUnsupportedAccordingToTheVersion() {
    assertStatus(OP_ILLEGAL, client(0).send(Op.of(2, 0)));
    assertStatus(OP_ILLEGAL, client(0).send(RECLAIM_COMPLETE));
    assertStatus(OP_ILLEGAL, client(1).send(putfh(root), getxattr("a")));
    assertStatus(OP_ILLEGAL, client(2).send(Op.of(-1, 0)));
    assertStatus(NOTSUPP, client(1).send(renew(0)));
    assertStatus(NOTSUPP, client(2).send(putfh(root), Op.of(19, 0, false))); // OPENATTR
  }

  @WithAndWithoutSessions
  void operationNeedsItsHandles(int minor) {
    Nfs4Client client = client(minor);
    assertStatus(NOFILEHANDLE, client.send(GETFH));
    assertStatus(NOFILEHANDLE, client.send(putfh(root), rename("a", "b")));
    assertStatus(minor == 0 ? RESTOREFH : NOFILEHANDLE, client.send(RESTORE));
    assertStatus(BADHANDLE, client.send(putfh(Bytes.utf8("no handle"))));
  }

  @WithAndWithoutSessions
  void operationsBeforeAMalformedOneRunAndThoseAfterItDoNot(int minor) {
    Nfs4Client client = client(minor);
    assertStatus(
        BADXDR,
        client.send(
            putfh(root), mkdir("a"), Op.of(15, 0, Integer.MAX_VALUE), putfh(root), mkdir("b")));
    assertThat(client.on(root, readdir(0, 4096)).names()).containsExactly("a");
  }

  @Test
  void compoundWithoutASessionIsLimitedInOperationsAndResults() {
    Nfs4Client client = client(0);
    Nfs4Reply reply = client.send(Collections.nCopies(300, PUTROOTFH).toArray(Op<?>[]::new));
    assertStatus(RESOURCE, reply);
    assertThat(reply.results()).hasSize(256);
    Op<Content> reading = read(ANONYMOUS, 0, 1 << 20);
    assertStatus(
        RESOURCE,
        client.send(putfh(openFile(client).write(1 << 20, "a").handle()), reading, reading));
  }

  @Test
  void requestThatEndsBeforeAnOperationIsGarbage() {
    Nfs4Connection wire = connect(0);
    for (Bytes arguments :
        List.of(Bytes.EMPTY, xdr(-1), xdr("", 0), xdr("", 0, -1, PUTROOTFH.code()))) {
      assertThat(wire.exchange(1, arguments)).isEqualTo(GARBAGE_ARGS);
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 2})
  void operationThatIsCutShortOrHasAnExtremeWordStillGetsAReply(int minor) {
    Nfs4Client client = client(minor);
    OpenFile file = openFile(client).write(0, "abc").lockAll();
    Stateid id = file.id();
    Fattr attributes = attribute(SIZE, 1L).and(MODE, 0644).and(TIME_MODIFY_SET, 1, 1L, 1);
    List<Op<?>> ops =
        new ArrayList<>(
            List.of(
                read(id, 0, 1),
                write(id, 0, "a"),
                commit(),
                setattr(id, attributes),
                getattr(SIZE),
                verify(attributes),
                lockt(SHARED, 0, 1, file.lockOwner()),
                open(0, READ, NONE, client.newOwner(), PREVIOUS)));
    if (minor > 0) {
      ops.addAll(
          List.of(
              seek(id, 0, 0),
              allocate(id, 0, 1),
              deallocate(id, 0, 1),
              copy(id, id, 0, 5, 1),
              cloneRange(id, id, 0, 5, 1),
              listxattrs(0, 64),
              setxattr(0, "a", "b"),
              testStateids(id),
              locku(0, file.lockId().withSeqid(0), 0, 1)));
    }
    ops.forEach(op -> sendDamaged(client, file.handle(), op));
    Stream.of(
            readdir(0, 4096, SIZE),
            symlink("s", "a"),
            rename("s", "t"),
            open(0, BOTH, NONE, client.newOwner(), unchecked("b", attributes)))
        .forEach(op -> sendDamaged(client, root, op));
  }

  /** The client checks each reply's form, and that it is neither an RPC error nor an I/O error. */
  private static void sendDamaged(Nfs4Client client, Bytes file, Op<?> op) {
    Function<Bytes, Nfs4Reply> send =
        arguments -> client.send(putfh(file), SAVE, new Op<>(op.code(), arguments, op.results()));
    Bytes whole = op.arguments();
    for (int at = 0; at < whole.length(); at += 4) {
      assertStatus(BADXDR, send.apply(whole.slice(0, at)));
      for (int word : List.of(-1, Integer.MAX_VALUE)) {
        Bytes damaged = xdr(whole.slice(0, at), word, whole.slice(at + 4, whole.length() - at - 4));
        assertThat(send.apply(damaged).results()).hasSizeGreaterThanOrEqualTo(2);
      }
    }
  }
}
