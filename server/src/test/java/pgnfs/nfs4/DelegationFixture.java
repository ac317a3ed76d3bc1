package pgnfs.nfs4;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static pgnfs.wire.FileOps.GETFH;
import static pgnfs.wire.FileOps.putfh;
import static pgnfs.wire.Op.opaque;
import static pgnfs.wire.Op.xdr;
import static pgnfs.wire.StateOps.NONE;
import static pgnfs.wire.StateOps.READ;
import static pgnfs.wire.StateOps.delegreturn;
import static pgnfs.wire.StateOps.existing;

import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.junit.jupiter.api.AfterEach;
import pgnfs.base.Bytes;
import pgnfs.cli.service.ServiceSettings;
import pgnfs.nfs4.state.DelegationCounts;
import pgnfs.nfs4.state.DelegationMode;
import pgnfs.testing.Eventually;
import pgnfs.testing.Tables;
import pgnfs.wire.Fattr;
import pgnfs.wire.FileOps;
import pgnfs.wire.Nfs4Client;
import pgnfs.wire.Nfs4Connection.Callback;
import pgnfs.wire.Nfs4Reply;
import pgnfs.wire.Nfs4Status;
import pgnfs.wire.Op;
import pgnfs.wire.OpenFile;
import pgnfs.wire.StateOps;
import pgnfs.wire.StateOps.Granted;
import pgnfs.wire.Stateid;
import pgnfs.xdr.XdrReader;

/** A service that grants both kinds of delegation, and clients that take them. */
abstract class DelegationFixture extends Nfs4Fixture {
  /** An open by a client that takes any delegation. */
  record Held(Nfs4Client client, Bytes file, Granted granted) {
    int kind() {
      return granted.delegated();
    }

    Stateid id() {
      return granted.delegationId();
    }

    Held close() {
      client.on(file, StateOps.close(0, granted.id()));
      return this;
    }

    /** Takes the next callback, which must be the recall of this, and leaves it unanswered. */
    Callback awaitRecall() {
      Callback call = client.connection().awaitCallback();
      assertThat(call.operation()).isEqualTo(xdr(4, id(), false, opaque(file)));
      return call;
    }

    void giveBack() {
      client.on(file, delegreturn(id()));
    }

    /** Answers the recall of this as a good client does. */
    void yieldOnRecall() {
      client.connection().answer(awaitRecall());
      giveBack();
    }

    /** Checks that a call recalls this, and succeeds only after its return. */
    <T> T isRecalledBy(Callable<T> call) {
      CompletableFuture<T> result = Eventually.inThread(call);
      client.connection().answer(awaitRecall());
      assertThat(result.isDone() && !result.isCompletedExceptionally()).as("too early").isFalse();
      giveBack();
      // On a slow machine it may have been told to try again.
      return result.exceptionallyCompose(delay -> Eventually.inThread(call)).join();
    }

    long change() {
      return new XdrReader(client.on(file, FileOps.getattr(Fattr.CHANGE)).values()).readLong();
    }
  }

  DelegationMode mode = DelegationMode.WRITE;

  /** The next process must clear whatever a test has left. */
  @AfterEach
  void forgetDelegations() throws IOException {
    restart(() -> {}, 1 << 30);
    pass(LEASE.multipliedBy(3));
    pass(Duration.ofSeconds(2));
    try (var tables = new Tables(storage.database())) {
      assertThat(tables.number("SELECT count(*) FROM delegation")).as("records left").isZero();
    }
  }

  @Override
  ServiceSettings settings(Duration lease, long heapBytes) {
    ServiceSettings plain = super.settings(lease, heapBytes);
    return new ServiceSettings(
        plain.address(),
        plain.serverName(),
        plain.exports(),
        lease,
        mode,
        heapBytes,
        plain.portmap(),
        plain.meters(),
        plain.security());
  }

  /** Makes files that nobody has open. */
  void create(String... names) {
    Nfs4Client maker = client(1);
    for (String name : names) {
      OpenFile file = openFile(maker, name).write(0, "old");
      maker.on(file.handle(), FileOps.commit());
      file.close();
    }
    maker.establish(2); // So that no grace period waits for it.
  }

  static Held open(Nfs4Client client, Bytes current, Bytes how, int access, Bytes owner) {
    Op<Granted> open = StateOps.open(0, access, NONE, owner, how);
    Nfs4Reply reply = client.send(putfh(current), open, GETFH);
    return new Held(client, reply.get(GETFH), reply.get(open));
  }

  Held open(Nfs4Client client, String name, int access) {
    return open(client, root, existing(name), access, client.newOwner());
  }

  /** Returns a delegation of the kind that goes with the access, with its file closed again. */
  Held delegate(Nfs4Client client, String name, int access) {
    Held held = open(client, name, access);
    assertThat(held.kind()).isEqualTo(access == READ ? READ : StateOps.WRITE);
    return held.close();
  }

  /** Creates the shared file, and delegates it to a new client. */
  Held delegate(int access) {
    create(FILE);
    return delegate(client(1), FILE, access);
  }

  Nfs4Status tryOpen(Nfs4Client client, String name, int access) {
    return client
        .send(
            putfh(root),
            StateOps.open(
                0, access | StateOps.UNDELEGATED, NONE, client.newOwner(), existing(name)))
        .status();
  }

  DelegationCounts counts() {
    return service.counts().delegations();
  }

  static int flagsOf(Nfs4Client client) {
    return client.connection().call(client.nextSequence());
  }

  /** Runs statements as an application does. "VOLUME" stands for the volume's name. */
  void sql(String statements) {
    try (var tables = new Tables(storage.database())) {
      tables.run(statements.replace("VOLUME", "'" + volume + "'"));
    }
  }

  CompletableFuture<Boolean> sync() {
    return Eventually.inThread(
        () -> {
          sql("SELECT pgnfs.sync(VOLUME)");
          return true;
        });
  }

  static void assertStillWaits(CompletableFuture<?> call) {
    assertThatThrownBy(() -> call.get(300, TimeUnit.MILLISECONDS))
        .isInstanceOf(TimeoutException.class);
  }
}
