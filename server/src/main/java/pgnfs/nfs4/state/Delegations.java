package pgnfs.nfs4.state;

import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import pgnfs.access.Target;
import pgnfs.base.Bytes;
import pgnfs.fs.Attributes;
import pgnfs.fs.ClientRecord;
import pgnfs.fs.Delegation;
import pgnfs.fs.Delegation.Kind;
import pgnfs.fs.DelegationRecord;
import pgnfs.fs.Hold;
import pgnfs.fs.Volumes;
import pgnfs.handle.FileHandle;
import pgnfs.lock.ClientKey;
import pgnfs.lock.LockOwner;
import pgnfs.lock.Share;
import pgnfs.nfs4.state.DelegationRecorder.Entry;
import pgnfs.nfs4.state.DelegationState.Phase;
import pgnfs.state.Refusal;

/**
 * Grants delegations to clients with sessions (RFC 8881 10.4). Storage knows of every change, so it
 * decides what conflicts with one. Only opens are checked here.
 */
public final class Delegations {
  /** From 5,000 on, Linux returns a delegation as its file is closed, which costs it a call. */
  private static final int MAX_PER_CLIENT = 4096;

  /**
   * An OPEN that might be given a delegation.
   *
   * @param attributes the file's, as of the look-up of its name
   */
  public record Wanted(
      Owner owner, Session.Turn turn, Target file, Attributes attributes, Kind kind) {
    private Entry entry() {
      return Entry.of(owner.client, file.handle(), kind);
    }
  }

  private final DelegationMode mode;
  private final Clients clients;
  private final DelegationTable table;
  private final Contention contention;
  private final Recalls recalls;
  private final Volumes volumes;

  Delegations(
      DelegationMode mode,
      Clients clients,
      Contention contention,
      Recalls recalls,
      Volumes volumes) {
    this.mode = mode;
    this.clients = clients;
    this.contention = contention;
    this.recalls = recalls;
    this.volumes = volumes;
    table = clients.delegations;
  }

  public boolean offers(Kind kind) {
    return mode == DelegationMode.WRITE || (mode == DelegationMode.READ && kind == Kind.READ);
  }

  public DelegationCounts counts() {
    synchronized (clients) {
      return table.counts();
    }
  }

  /** Tells whether the owner's client has the file delegated to another of its mounts. */
  public boolean isWithAnotherMount(Owner owner, FileHandle file) {
    DelegationState held = table.find(owner.client, file);
    return held != null && !Objects.equals(held.linuxMount, owner.linuxMount());
  }

  /** Does the part of a grant that may wait, which is to record it. Call it before the open. */
  public void prepare(Wanted wanted, boolean mayBlock) {
    synchronized (clients) {
      if (!isGrantable(wanted)) {
        return;
      }
    }
    table.recorder.prepare(wanted.entry(), mayBlock);
  }

  /** Delegates a file that has just been opened, or returns null. */
  public @Nullable StateId grant(Wanted wanted) {
    synchronized (clients) {
      if (!isGrantable(wanted) || !table.recorder.addIfRecorded(wanted.entry())) {
        return null;
      }
      DelegationState state = newState(wanted);
      state.hold =
          wanted.file().volume().delegator().delegate(wanted.attributes(), promiseFor(state));
      // NLM adds its shares without the monitor, and sees the delegation only from now on.
      if (state.hold == null || isOpenInConflict(wanted)) {
        Optional.ofNullable(state.hold).ifPresent(Hold::close);
        state.phase = Phase.ENDED;
        table.recorder.remove(wanted.entry());
        return null;
      }
      table.add(state);
      return state.id();
    }
  }

  /** Refuses to reclaim a revoked delegation, since others may have locked its file since. */
  public void checkReclaim(Wanted wanted) {
    var revoked =
        Entry.of(wanted.owner().client, wanted.file().handle(), DelegationRecord.Kind.REVOKED);
    Refusal.check(!table.recorder.isInherited(revoked), Status.RECLAIM_BAD);
  }

  /**
   * Gives back a delegation of an earlier process, already recalled (RFC 8881 10.2.1). The client
   * needs it to hand in its own opens and locks, but SQL may have changed the file meanwhile.
   *
   * @return null if it is not recorded. Linux also claims those that it has returned
   */
  public @Nullable StateId reclaim(Wanted wanted) {
    synchronized (clients) {
      Client client = wanted.owner().client;
      DelegationState held = table.find(client, wanted.file().handle());
      if (held != null) {
        return held.isLive() && held.kind == wanted.kind() ? held.id() : null;
      }
      if (client.retired || !table.recorder.isInherited(wanted.entry())) {
        return null;
      }
      DelegationState state = newState(wanted);
      state.hold =
          wanted.file().volume().delegator().redelegate(wanted.file().inode(), promiseFor(state));
      state.isOvertaken = true;
      table.recorder.add(wanted.entry());
      table.add(state);
      table.markRecalled(state, clients.now());
      return state.id();
    }
  }

  /** Returns the kind of the delegation that an OPEN claims to act under. */
  public Kind kindOf(StateRef ref) {
    synchronized (clients) {
      return live(ref).kind;
    }
  }

  public boolean isPresented(StateRef ref) {
    synchronized (clients) {
      return table.presented(ref) != null;
    }
  }

  /** Recalls a delegation from its own holder. */
  public void recall(StateRef ref) {
    synchronized (clients) {
      recalls.recall(live(ref), /* hasChanged= */ false);
    }
  }

  /** DELEGRETURN (RFC 8881 18.6). */
  public void giveBack(StateRef ref) {
    synchronized (clients) {
      table.remove(live(ref));
    }
  }

  /**
   * Ends a delegation whose return cannot get as far as DELEGRETURN, because its file has gone or
   * the rules now keep its client out. The client will not try again.
   */
  public void abandon(Client client, FileHandle file) {
    synchronized (clients) {
      DelegationState held = table.find(client, file);
      if (held != null && held.isLive()) {
        table.remove(held);
      }
    }
  }

  /** Lets others use the files that the clients which have finished did not reclaim. */
  public void noteReclaimsEnded() {
    for (Bytes name : table.recorder.heirs()) {
      if (!clients.grace.awaits(new ClientKey(ClientRecord.Kind.NFS41, name))) {
        table.recorder.releaseInherited(name);
        volumes.endInheritedDelegations(name);
      }
    }
  }

  /** Waits for the database. */
  void sweep() {
    noteReclaimsEnded();
    recalls.sweep();
    table.recorder.sweep();
  }

  private DelegationState live(StateRef ref) {
    return Refusal.present(table.presented(ref), Status.BAD_STATEID);
  }

  private boolean isGrantable(Wanted wanted) {
    Client client = wanted.owner().client;
    FileHandle file = wanted.file().handle();
    // In the grace period, others may yet reclaim opens and locks of the file.
    return offers(wanted.kind())
        && file.inode().view().isLive()
        && !client.retired
        && !clients.grace.isActive()
        && table.find(client, file) == null
        && table.of(client).size() < MAX_PER_CLIENT
        && table.size() < clients.limits.delegations()
        && client.workingChannel() != null
        && !contention.expectsRecall(client, file, wanted.attributes())
        && !isOpenInConflict(wanted);
  }

  /**
   * Even the client's own open for writing rules out a read delegation, since Linux would then keep
   * write locks to itself while others could take read locks.
   */
  private boolean isOpenInConflict(Wanted wanted) {
    boolean writes = wanted.kind() == Kind.WRITE;
    int all = Share.READ | Share.WRITE;
    Share needs = writes ? new Share(all, all) : new Share(Share.READ, Share.WRITE);
    return clients.table.shares.conflict(
            wanted.file().handle(), needs, other -> writes && sharesCache(wanted.owner(), other))
        != null;
  }

  private static boolean sharesCache(Owner owner, LockOwner other) {
    return other instanceof Owner peer
        && peer.client.equals(owner.client)
        && Objects.equals(peer.linuxMount(), owner.linuxMount());
  }

  private DelegationState newState(Wanted wanted) {
    return new DelegationState(
        wanted.owner(),
        wanted.file().handle(),
        wanted.kind(),
        wanted.turn(),
        wanted.attributes().change(),
        table.newSerial(wanted.owner().client));
  }

  /**
   * Linux returns a read delegation by itself before it writes, renames or removes the file. So a
   * change that it sends meanwhile may well come from another of its mounts, and must recall.
   */
  private Delegation promiseFor(DelegationState state) {
    Bytes exempt = state.kind == Kind.READ && state.linuxMount != null ? null : state.client.name();
    return new Delegation(state.kind, exempt, hasChanged -> recalls.recall(state, hasChanged));
  }
}
