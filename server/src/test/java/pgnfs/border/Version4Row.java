package pgnfs.border;

import static pgnfs.border.Effect.CHANGES;
import static pgnfs.border.Effect.EVICTS;
import static pgnfs.border.Effect.NONE;
import static pgnfs.border.Effect.READS;
import static pgnfs.border.Effect.RELEASES;
import static pgnfs.border.Effect.RESERVES;
import static pgnfs.border.Item.FILE;
import static pgnfs.border.Item.ROOT;
import static pgnfs.border.Item.SPARE;
import static pgnfs.wire.Fattr.attribute;
import static pgnfs.wire.FileOps.GETFH;
import static pgnfs.wire.Nfs4Status.LOCKS_HELD;
import static pgnfs.wire.StateOps.BOTH;
import static pgnfs.wire.StateOps.EXCLUSIVE;
import static pgnfs.wire.StateOps.READ;
import static pgnfs.wire.StateOps.SHARED;
import static pgnfs.wire.Stateid.ANONYMOUS;

import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;
import pgnfs.base.Bytes;
import pgnfs.wire.ClientOps;
import pgnfs.wire.Fattr;
import pgnfs.wire.FileOps;
import pgnfs.wire.Nfs4Status;
import pgnfs.wire.Op;
import pgnfs.wire.OpenFile;
import pgnfs.wire.StateOps;
import pgnfs.wire.Stateid;

/** A use of an NFSv4 operation, and the table of them all. */
record Version4Row(int code, String name, Effect effect, Consumer<Attempt> calls) {
  static final Op<Bytes> PUTPUBFH = Op.of(23, 0);
  static final List<Integer> ON_TWO_NAMES = List.of(11, 29);
  static final List<Integer> ON_TWO_CONTENTS = List.of(60, 71);

  private static final List<Version4Row> ON_HANDLES =
      List.of(
          row(10, "GETFH", READS, a -> a.on(FILE, GETFH)),
          row(15, "LOOKUP", READS, a -> a.on(ROOT, FileOps.lookup("file"))),
          row(16, "LOOKUPP", READS, a -> a.on(Item.DIRECTORY, FileOps.LOOKUPP)),
          row(22, "PUTFH", READS, a -> a.on(FILE)),
          row(23, "PUTPUBFH", NONE, a -> a.send(PUTPUBFH)),
          row(24, "PUTROOTFH", NONE, a -> a.send(FileOps.PUTROOTFH)),
          row(31, "RESTOREFH", CHANGES, Version4Row::writeAfterDetour),
          row(32, "SAVEFH", READS, a -> a.on(FILE, FileOps.SAVE)),
          row(33, "SECINFO", READS, a -> a.on(ROOT, FileOps.secinfo("file"))),
          row(52, "SECINFO_NO_NAME", READS, a -> a.on(FILE, FileOps.secinfoNoName())));

  private static final List<Version4Row> ON_NAMES_AND_ATTRIBUTES =
      List.of(
          row(3, "ACCESS", READS, a -> a.on(FILE, FileOps.access(0x3f))),
          row(6, "CREATE", CHANGES, a -> a.on(ROOT, FileOps.mkdir("new"))),
          row(9, "GETATTR", READS, a -> a.on(FILE, FileOps.getattr(Fattr.SIZE))),
          row(11, "LINK", CHANGES, a -> a.on(FILE, ROOT, FileOps.link("new"))),
          row(17, "NVERIFY", READS, a -> a.on(FILE, FileOps.nverify(attribute(Fattr.TYPE, 2)))),
          row(26, "READDIR", READS, a -> a.on(ROOT, FileOps.readdir(0, 4096, Fattr.FILEHANDLE))),
          row(27, "READLINK", READS, a -> a.on(Item.LINK, FileOps.READLINK)),
          row(28, "REMOVE", CHANGES, a -> a.on(ROOT, FileOps.remove("spare"))),
          row(29, "RENAME", CHANGES, a -> a.on(ROOT, ROOT, FileOps.rename("spare", "new"))),
          row(34, "SETATTR of the mode", CHANGES, a -> set(a, attribute(Fattr.MODE, 0600))),
          row(34, "SETATTR of the size", CHANGES, a -> set(a, attribute(Fattr.SIZE, 1L))),
          row(37, "VERIFY", READS, a -> a.on(FILE, FileOps.verify(attribute(Fattr.TYPE, 1)))),
          row(72, "GETXATTR", READS, a -> a.on(FILE, FileOps.getxattr(Site.XATTR))),
          row(73, "SETXATTR", CHANGES, a -> a.on(FILE, FileOps.setxattr(0, "new", "value"))),
          row(74, "LISTXATTRS", READS, a -> a.on(FILE, FileOps.listxattrs(0, 4096))),
          row(75, "REMOVEXATTR", CHANGES, a -> a.on(FILE, FileOps.removexattr(Site.XATTR))));

  private static final List<Version4Row> ON_CONTENTS =
      List.of(
          row(5, "COMMIT", Effect.FLUSHES, a -> a.on(FILE, FileOps.commit())),
          row(25, "READ", READS, a -> a.on(FILE, FileOps.read(id(a), 0, 100))),
          row(25, "READ past locks", READS, a -> a.on(FILE, FileOps.read(Stateid.BYPASS, 0, 100))),
          row(38, "WRITE", CHANGES, a -> a.on(FILE, FileOps.write(id(a), 0, "new"))),
          row(38, "WRITE unopened", CHANGES, a -> a.on(FILE, FileOps.write(ANONYMOUS, 0, "new"))),
          row(59, "ALLOCATE", CHANGES, a -> a.on(FILE, FileOps.allocate(id(a), 0, 4096))),
          row(60, "COPY", CHANGES, a -> a.on(FILE, SPARE, FileOps.copy(id(a), ANONYMOUS, 0, 0, 0))),
          row(62, "DEALLOCATE", CHANGES, a -> a.on(FILE, FileOps.deallocate(id(a), 0, 4))),
          row(69, "SEEK", READS, a -> a.on(FILE, FileOps.seek(id(a), 0, 0))),
          row(71, "CLONE", CHANGES, Version4Row::cloneAll));

  private static final List<Version4Row> ON_OPENS =
      List.of(
          row(4, "CLOSE", RELEASES, a -> a.on(FILE, StateOps.close(a.held().seqid(), id(a)))),
          row(8, "DELEGRETURN", READS, Version4Row::returnDelegation),
          row(18, "OPEN to read", READS, a -> open(a, READ, StateOps.existing("file"))),
          row(18, "OPEN to write", RESERVES, a -> open(a, BOTH, StateOps.existing("file"))),
          row(18, "OPEN of the current file", RESERVES, Version4Row::openCurrent),
          row(18, "OPEN, guarded", CHANGES, a -> open(a, READ, StateOps.guarded("new"))),
          row(18, "OPEN, exclusive", CHANGES, a -> open(a, READ, StateOps.exclusive("new", 42))),
          row(18, "OPEN, unchecked", CHANGES, a -> open(a, READ, emptied("new"))),
          row(18, "OPEN to empty", CHANGES, a -> open(a, BOTH, emptied("file"))),
          row(18, "OPEN by the lock's holder", RELEASES, Version4Row::openAgain),
          row(20, "OPEN_CONFIRM", READS, Version4Row::confirmOpen),
          row(21, "OPEN_DOWNGRADE", RELEASES, Version4Row::downgrade),
          row(55, "TEST_STATEID", NONE, a -> a.send(StateOps.testStateids(id(a)))));

  private static final List<Version4Row> ON_LOCKS =
      List.of(
          row(12, "LOCK, shared", READS, a -> lockAsNewOwner(a, SHARED)),
          row(12, "LOCK, exclusive", RESERVES, a -> lockAsNewOwner(a, EXCLUSIVE)),
          row(12, "LOCK, one more", RESERVES, a -> lockAgain(a, EXCLUSIVE, Attempt.freeByte())),
          row(12, "LOCK that weakens", RELEASES, a -> lockAgain(a, SHARED, a.lockedByte())),
          row(13, "LOCKT", READS, Version4Row::testLock),
          row(14, "LOCKU", RELEASES, a -> unlock(a, 1)),
          row(14, "LOCKU of no range", READS, a -> unlock(a.usually(Nfs4Status.INVAL), 0)),
          row(39, "RELEASE_LOCKOWNER", NONE, Version4Row::releaseOwner),
          row(45, "FREE_STATEID", NONE, Version4Row::freeLock));

  private static final List<Version4Row> ON_CLIENTS =
      List.of(
          row(30, "RENEW", NONE, a -> a.send(ClientOps.renew(a.holder().id()))),
          row(35, "SETCLIENTID", EVICTS, a -> confirm(a, a.alone(restart(a)))),
          row(36, "SETCLIENTID_CONFIRM", EVICTS, a -> confirm(a, a.holder().call(restart(a)))),
          row(40, "BACKCHANNEL_CTL", NONE, a -> a.send(Op.of(40, 0, 1, 1, 0))),
          row(41, "BIND_CONN_TO_SESSION", NONE, Version4Row::bind),
          row(42, "EXCHANGE_ID", EVICTS, Version4Row::restartWithSessions),
          row(43, "CREATE_SESSION", NONE, Version4Row::addSession),
          row(44, "DESTROY_SESSION", NONE, Version4Row::destroySession),
          row(53, "SEQUENCE", NONE, a -> a.send()),
          row(57, "DESTROY_CLIENTID", NONE, Version4Row::destroyClient),
          row(58, "RECLAIM_COMPLETE", NONE, Version4Row::completeReclaim));

  static final List<Version4Row> ALL =
      Stream.of(ON_HANDLES, ON_NAMES_AND_ATTRIBUTES, ON_CONTENTS, ON_OPENS, ON_LOCKS, ON_CLIENTS)
          .flatMap(List::stream)
          .toList();

  @Override
  public String toString() {
    return name;
  }

  private static Version4Row row(int code, String name, Effect effect, Consumer<Attempt> calls) {
    return new Version4Row(code, name, effect, calls);
  }

  private static Stateid id(Attempt a) {
    return a.held().id();
  }

  /** The file comes back with its own rights, not those of the one that was current meanwhile. */
  private static void writeAfterDetour(Attempt a) {
    List<Op<?>> ops = Attempt.join(a.reach(FILE), FileOps.SAVE);
    ops.addAll(a.reach(Place.OTHER, FILE));
    a.send(Attempt.join(ops, FileOps.RESTORE, FileOps.write(ANONYMOUS, 0, "new")));
  }

  private static void set(Attempt a, Fattr attributes) {
    a.on(FILE, FileOps.setattr(id(a), attributes));
  }

  private static void cloneAll(Attempt a) {
    a.on(FILE, SPARE, FileOps.cloneRange(id(a), ANONYMOUS, 0, 0, 0));
  }

  private static void returnDelegation(Attempt a) {
    a.usually(Nfs4Status.BAD_STATEID).on(FILE, Op.of(8, 0, id(a)));
  }

  private static Bytes emptied(String name) {
    return StateOps.unchecked(name, attribute(Fattr.SIZE, 0L));
  }

  private static void open(Attempt a, int access, Bytes how) {
    a.on(
        ROOT,
        StateOps.open(
            0, a.holder().undelegated(access), StateOps.NONE, a.holder().newOwner(), how));
  }

  /** Version 4.0 has no such claim outside the grace period. */
  private static void openCurrent(Attempt a) {
    if (a.holder().minorVersion() == 0) {
      open(a, StateOps.WRITE, StateOps.existing("file"));
    } else {
      a.on(FILE, StateOps.open(0, BOTH, StateOps.NONE, a.holder().newOwner(), StateOps.BY_HANDLE));
    }
  }

  /** It replaces the holder's stateid, and in version 4.0 takes its owner's turn. */
  private static void openAgain(Attempt a) {
    OpenFile held = a.held();
    a.on(
        ROOT,
        StateOps.open(
            held.seqid(),
            a.holder().undelegated(READ),
            StateOps.NONE,
            held.owner(),
            StateOps.existing("file")));
  }

  private static void confirmOpen(Attempt a) {
    Op<StateOps.Granted> open =
        StateOps.open(
            0,
            a.holder().undelegated(READ),
            StateOps.NONE,
            a.holder().newOwner(),
            StateOps.existing("file"));
    a.on(FILE, StateOps.openConfirm(1, a.holder().on(a.heldRoot(), open).id()));
  }

  private static void downgrade(Attempt a) {
    OpenFile held = a.held();
    held.upgrade(a.heldRoot(), StateOps.existing("file"), READ, StateOps.NONE);
    a.on(FILE, StateOps.openDowngrade(held.seqid(), held.id(), READ, StateOps.NONE));
  }

  private static void lockAsNewOwner(Attempt a, int type) {
    Bytes locker = StateOps.newLocker(a.held().seqid(), id(a), a.holder().newOwner());
    a.on(FILE, StateOps.lock(type, false, Attempt.freeByte(), 1, locker));
  }

  private static void lockAgain(Attempt a, int type, long offset) {
    Bytes locker = StateOps.knownLocker(a.held().lockSeqid(), a.held().lockId());
    a.on(FILE, StateOps.lock(type, false, offset, 1, locker));
  }

  private static void testLock(Attempt a) {
    a.on(FILE, StateOps.lockt(EXCLUSIVE, a.lockedByte(), 1, a.held().lockOwner()));
  }

  private static void unlock(Attempt a, long length) {
    OpenFile held = a.held();
    a.on(FILE, StateOps.locku(held.lockSeqid(), held.lockId(), a.lockedByte(), length));
  }

  private static void releaseOwner(Attempt a) {
    a.usually(LOCKS_HELD).send(StateOps.releaseLockOwner(a.held().lockOwner()));
  }

  private static void freeLock(Attempt a) {
    a.usually(LOCKS_HELD).send(StateOps.freeStateid(a.held().lockId()));
  }

  /** The holder's name with another verifier says that it has restarted. */
  private static Op<ClientOps.Offered> restart(Attempt a) {
    return ClientOps.setClientId(a.holder().name(), 2);
  }

  private static void confirm(Attempt a, ClientOps.Offered offer) {
    a.alone(ClientOps.confirmClientId(offer));
  }

  private static void restartWithSessions(Attempt a) {
    createSession(a, a.alone(ClientOps.exchangeId(a.holder().name(), 2, 0)));
  }

  private static void addSession(Attempt a) {
    createSession(a, a.holder().connection().call(ClientOps.exchangeId(a.holder().name(), 1, 0)));
  }

  private static void createSession(Attempt a, ClientOps.Exchanged client) {
    a.alone(ClientOps.createSession(client.clientId(), client.sequence(), ClientOps.Limits.AMPLE));
  }

  private static void bind(Attempt a) {
    a.alone(ClientOps.bindConnection(a.holder().session()));
  }

  private static void destroySession(Attempt a) {
    bind(a);
    a.alone(ClientOps.destroySession(a.holder().session()));
  }

  /** With the sessions gone, only the holder's state keeps its id. */
  private static void destroyClient(Attempt a) {
    a.holder().connection().call(ClientOps.destroySession(a.holder().session()));
    a.usually(Nfs4Status.CLIENTID_BUSY).alone(ClientOps.destroyClientId(a.holder().id()));
  }

  private static void completeReclaim(Attempt a) {
    a.usually(Nfs4Status.COMPLETE_ALREADY).send(ClientOps.RECLAIM_COMPLETE);
  }
}
