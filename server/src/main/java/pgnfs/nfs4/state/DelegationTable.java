package pgnfs.nfs4.state;

import static java.util.Objects.requireNonNull;

import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;
import pgnfs.fs.Delegation;
import pgnfs.fs.DelegationRecord;
import pgnfs.handle.FileHandle;
import pgnfs.nfs4.state.DelegationState.Phase;
import pgnfs.state.Refusal;

/** Moves delegations through their phases, and counts them. Guarded by {@link Clients}. */
final class DelegationTable {
  /** What one client has, with the revoked ones that it has yet to free. */
  private static final class Holdings {
    final Map<FileHandle, DelegationState> byFile = new ConcurrentHashMap<>();
    final Map<Integer, DelegationState> bySerial = new HashMap<>();
    final AtomicInteger revoked = new AtomicInteger();
  }

  /** Stands for the holdings of a client that has none, and never changes. */
  private static final Holdings NONE = new Holdings();

  final DelegationRecorder recorder;
  private final Map<Client, Holdings> holders = new ConcurrentHashMap<>();

  /** Those that wait for their clients: the recalled and the revoked. */
  private final Set<DelegationState> overdue = new HashSet<>();

  private final Map<FileHandle, DelegationState> writers = new ConcurrentHashMap<>();
  private int size;
  private int reading;
  private int writing;
  private long granted;
  private long recalled;
  private long revoked;

  DelegationTable(DelegationRecorder recorder) {
    this.recorder = recorder;
  }

  /** Counts the revoked ones too. */
  int size() {
    return size;
  }

  DelegationCounts counts() {
    return new DelegationCounts(reading, writing, granted, recalled, revoked);
  }

  List<DelegationState> overdue() {
    return List.copyOf(overdue);
  }

  List<Client> holders() {
    return List.copyOf(holders.keySet());
  }

  Collection<DelegationState> of(Client client) {
    return holdingsOf(client).byFile.values();
  }

  /** Needs no lock. */
  @Nullable DelegationState find(Client client, FileHandle file) {
    return holdingsOf(client).byFile.get(file);
  }

  /** Needs no lock. */
  boolean hasRevoked(Client client) {
    return holdingsOf(client).revoked.get() > 0;
  }

  /** Finds the delegation that a stateid names, even a revoked one. Returns null for any other. */
  @Nullable DelegationState named(StateId id, @Nullable Client sessionClient) {
    DelegationState named =
        sessionClient == null || sessionClient.id != id.clientId()
            ? null
            : holdingsOf(sessionClient).bySerial.get(id.serial());
    Refusal.check(named == null || id.seqid() == 0 || named.id().equals(id), Status.BAD_STATEID);
    return named;
  }

  /** Finds a live delegation of the operation's file. Returns null if the stateid names none. */
  @Nullable DelegationState presented(StateRef ref) {
    DelegationState named = named(ref.id(), ref.client());
    if (named != null) {
      Refusal.check(named.file.equals(ref.file()), Status.BAD_STATEID);
      Refusal.check(named.isLive(), Status.DELEG_REVOKED);
    }
    return named;
  }

  int newSerial(Client client) {
    return StateId.newSerial(/* isDelegation= */ true, holdingsOf(client).bySerial::containsKey);
  }

  /** Returns a file's write delegation. Needs no lock. */
  @Nullable DelegationState writer(FileHandle file) {
    return writers.isEmpty() ? null : writers.get(file);
  }

  /** Adds a delegation that has its hold, and that the recorder has taken. */
  void add(DelegationState delegation) {
    Holdings holdings = holders.computeIfAbsent(delegation.client, client -> new Holdings());
    holdings.byFile.put(delegation.file, delegation);
    holdings.bySerial.put(delegation.serial, delegation);
    if (delegation.kind == Delegation.Kind.WRITE) {
      writers.put(delegation.file, delegation);
    }
    count(delegation, 1);
    size++;
    granted++;
  }

  void markRecalled(DelegationState delegation, long now) {
    delegation.phase = Phase.RECALLED;
    delegation.recalledAt = now;
    delegation.since = now;
    overdue.add(delegation);
    recalled++;
  }

  /** Takes a recalled delegation away. Others still wait for it, until its hold is closed. */
  void markRevoked(DelegationState delegation, long now) {
    retire(delegation);
    delegation.phase = Phase.REVOKED;
    delegation.since = now;
    delegation.isOvertaken = true;
    holdingsOf(delegation.client).revoked.incrementAndGet();
    recorder.add(entry(delegation));
    revoked++;
  }

  void remove(DelegationState delegation) {
    if (delegation.phase == Phase.ENDED) {
      return;
    }
    Holdings holdings = holdingsOf(delegation.client);
    if (delegation.isLive()) {
      retire(delegation);
    } else {
      recorder.remove(entry(delegation));
      holdings.revoked.decrementAndGet();
    }
    delegation.phase = Phase.ENDED;
    holdings.byFile.remove(delegation.file);
    holdings.bySerial.remove(delegation.serial);
    if (holdings.byFile.isEmpty()) {
      holders.remove(delegation.client);
    }
    overdue.remove(delegation);
    size--;
    requireNonNull(delegation.hold).close();
  }

  void removeAll(Client client) {
    List.copyOf(of(client)).forEach(this::remove);
  }

  /** Returns how a delegation is recorded in its present phase. */
  static DelegationRecorder.Entry entry(DelegationState delegation) {
    return delegation.phase == Phase.REVOKED
        ? DelegationRecorder.Entry.of(
            delegation.client, delegation.file, DelegationRecord.Kind.REVOKED)
        : DelegationRecorder.Entry.of(delegation.client, delegation.file, delegation.kind);
  }

  private Holdings holdingsOf(Client client) {
    return holders.getOrDefault(client, NONE);
  }

  private void retire(DelegationState delegation) {
    recorder.remove(entry(delegation));
    writers.remove(delegation.file, delegation);
    count(delegation, -1);
    if (delegation.recall != null) {
      delegation.recall.settle(null);
    }
  }

  private void count(DelegationState delegation, int step) {
    delegation.client.delegations += step;
    if (delegation.kind == Delegation.Kind.WRITE) {
      writing += step;
    } else {
      reading += step;
    }
  }
}
