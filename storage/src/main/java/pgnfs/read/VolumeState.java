package pgnfs.read;

import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;
import pgnfs.fs.Admission;
import pgnfs.fs.Attributes;
import pgnfs.fs.VolumeId;
import pgnfs.fs.VolumeName;
import pgnfs.leader.Lease;
import pgnfs.model.ChangeSet;
import pgnfs.model.DirtyFile;
import pgnfs.model.Inode;
import pgnfs.model.Room;
import pgnfs.store.LogRow;
import pgnfs.store.VolumeLog;
import pgnfs.store.VolumePolicy;

/**
 * What a volume's readers see: the caches and the write buffer, exact as of the log's last row.
 *
 * <p>Readers wait for no commit. Each publication has a sequence number, and first stamps it on
 * every key that it is about to change. A reader notes the number, and checks each key's stamp
 * after reading its value. If none is newer, all that it read belongs to one state. The same check
 * keeps a load that raced a commit out of the caches.
 *
 * <p>Only the writer publishes. The object's monitor orders that with readers filling the caches.
 */
public final class VolumeState {
  /** A volume starts as recovering, alternates between that and serving, and may end as gone. */
  public enum Status {
    /** The state must be checked against the log before it is used. The writer does that. */
    RECOVERING,
    /** The state is exact, so readers answer from it. */
    SERVING,
    /** The volume has been deleted, or belongs to another server. */
    GONE
  }

  private final VolumeId volume;
  private final Lease lease;
  private final BufferedWrites buffer;
  private final AccessTimes accessTimes;
  private final IntFunction<Epoch> newEpoch;
  private final Stamps stamps = new Stamps();
  private final Traffic traffic = new Traffic();
  private volatile Status status = Status.RECOVERING;
  private volatile long sequence;
  private volatile LogRow tip = LogRow.NONE;
  private volatile VolumeLog.Settings settings;
  private volatile Epoch epoch;
  private volatile boolean flushed = true;

  public VolumeState(
      VolumeId volume,
      VolumeName name,
      Lease lease,
      BufferedWrites buffer,
      AccessTimes accessTimes,
      IntFunction<Epoch> newEpoch) {
    this.volume = volume;
    settings = new VolumeLog.Settings(name, VolumePolicy.DEFAULT, Optional.empty());
    this.lease = lease;
    this.buffer = buffer;
    this.accessTimes = accessTimes;
    this.newEpoch = newEpoch;
    epoch = newEpoch.apply(lease.breaks());
  }

  long sequence() {
    return sequence;
  }

  boolean isUnchanged(int slot, long since) {
    return stamps.get(slot) <= since;
  }

  public LogRow tip() {
    return tip;
  }

  public VolumePolicy policy() {
    return settings.policy();
  }

  public VolumeName name() {
    return settings.name();
  }

  /** Is empty until the first recovery. */
  public Optional<Admission> admission() {
    return settings.admission();
  }

  public void setSettings(VolumeLog.Settings value) {
    settings = value;
  }

  /** Tells whether the database has on its disk all that is published. */
  public boolean isFlushed() {
    return flushed;
  }

  /** The writer calls this before it publishes a commit. */
  public void setFlushed(boolean value) {
    flushed = value;
  }

  /** Returns the usage that clients see, which counts buffered writes. */
  public long usedBytes() {
    return tip.usedBytes() + buffer.growth();
  }

  /** Is exact only for the writer. */
  public Room room() {
    return policy().roomBeyond(usedBytes(), tip.usedFiles());
  }

  public AccessTimes accessTimes() {
    return accessTimes;
  }

  /** Moves the access time of a file that has been read, if that is due, and returns the file. */
  public Attributes noteRead(Attributes file) {
    VolumePolicy policy = policy();
    return policy.relatime() && !policy.readOnly() && file.id().view().isLive()
        ? accessTimes.note(file)
        : file;
  }

  public Traffic traffic() {
    return traffic;
  }

  public Epoch epoch() {
    return epoch;
  }

  public @Nullable DirtyFile dirty(long number) {
    return buffer.dirty(number);
  }

  /** A break in the lease ends the epoch, as the database may have lost commits meanwhile. */
  public Status status() {
    Status known = status;
    return known == Status.SERVING && !lease.isUnbroken(volume, epoch.breaks())
        ? Status.RECOVERING
        : known;
  }

  public boolean isServing() {
    return status() == Status.SERVING;
  }

  public boolean isGone() {
    return status() == Status.GONE;
  }

  /** Goes from serving to recovering. Any thread may call this. */
  public synchronized void requestRecovery() {
    become(Status.RECOVERING);
  }

  /** Fills the caches while nothing is being published. */
  synchronized void fill(Runnable action) {
    action.run();
  }

  /** Waits a little for a commit that the database shows already. Returns whether it came. */
  synchronized boolean awaitPosition(long position, Duration limit) {
    long deadline = System.nanoTime() + limit.toNanos();
    try {
      for (long left = limit.toNanos();
          tip.position() < position && left > 0;
          left = deadline - System.nanoTime()) {
        TimeUnit.NANOSECONDS.timedWait(this, left);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    return tip.position() >= position;
  }

  /** Returns once any publication in progress has ended. That does no I/O. */
  void awaitPublication() {
    fill(() -> {});
  }

  /**
   * Shows changes to readers, all at once.
   *
   * @param dirtyFiles the files whose buffered writes change with them
   * @param last the log's last row, now that they are stored
   */
  public synchronized void publish(
      ChangeSet changes, Map<Long, Optional<DirtyFile>> dirtyFiles, LogRow last) {
    long next = sequence + 1;
    stamps.set(changes, next);
    dirtyFiles.keySet().forEach(number -> stamps.set(Stamps.slotOfInode(number), next));
    epoch.caches().apply(changes);
    dirtyFiles.forEach((number, file) -> buffer.put(number, file.orElse(null)));
    for (var file : changes.inodes().entrySet()) {
      if (file.getValue().isExternal()) {
        buffer.rebase(file.getKey(), file.getValue().after());
      }
    }
    advance(last, next);
  }

  /**
   * Goes from recovering to serving, in a new epoch with empty caches.
   *
   * @param breaks the lease's count from before the log was read
   * @param stored the present rows of the files that keep their buffered writes
   */
  public synchronized void restart(LogRow last, int breaks, Map<Long, Inode> stored) {
    long next = sequence + 1;
    stamps.setAll(next);
    epoch = newEpoch.apply(breaks);
    buffer.files().forEach(number -> buffer.rebase(number, stored.get(number)));
    advance(last, next);
    become(Status.SERVING);
  }

  /** Gives back the heap of the stamps. A reader that is under way may have to start again. */
  public synchronized void shrink() {
    stamps.setAll(sequence);
  }

  public synchronized void markGone() {
    become(Status.GONE);
    stamps.setAll(sequence + 1); // A reader must not take the empty buffer for a flushed one.
    buffer.files().forEach(number -> buffer.put(number, null));
  }

  private void become(Status next) {
    if (status != Status.GONE) {
      status = next;
    }
  }

  private void advance(LogRow last, long next) {
    traffic.deleted.add(Math.max(0, tip.usedBytes() - last.usedBytes()));
    tip = last;
    sequence = next;
    notifyAll();
  }
}
