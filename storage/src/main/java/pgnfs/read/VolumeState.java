package pgnfs.read;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLongArray;
import org.jspecify.annotations.Nullable;
import pgnfs.cache.VolumeCaches;
import pgnfs.engine.Services;
import pgnfs.fs.Name;
import pgnfs.fs.VolumeId;
import pgnfs.model.DirtyFile;
import pgnfs.model.EntryPage;
import pgnfs.model.Inode;
import pgnfs.model.Room;
import pgnfs.model.Xattrs;
import pgnfs.posix.Draft;
import pgnfs.store.LogRow;
import pgnfs.store.Touched;
import pgnfs.store.VolumePolicy;

/**
 * What a volume's readers see: the caches and the write buffer, exact as of the log's last row.
 *
 * <p>Readers wait for no commit. Each publication has a version, and first stamps it on every key
 * that it is about to change. A reader notes the version, and checks each key's stamp after reading
 * its value. If none is newer, all that it read belongs to one version. The same check keeps a load
 * that raced a commit out of the caches. Keys share stamps by hash, which costs only a needless
 * retry.
 *
 * <p>Only the writer publishes. The object's monitor orders that with readers filling the caches.
 */
public final class VolumeState {
  private static final int SLOTS = 1 << 13;

  /** A file's buffered writes, and when the first of them came. */
  public record Buffered(DirtyFile file, long since) {}

  private final Services services;
  private final AtomicLongArray stamps = new AtomicLongArray(SLOTS);
  private final Map<Long, Buffered> buffer = new ConcurrentHashMap<>();
  private final Traffic traffic = new Traffic();
  private volatile long version;
  private volatile LogRow tip = LogRow.NONE;
  private volatile VolumePolicy policy = VolumePolicy.DEFAULT;

  /** What the buffered writes will add to the usage. */
  private volatile long growth;

  private volatile Epoch epoch;
  private volatile boolean inDoubt = true;
  private volatile boolean gone;
  private volatile boolean flushed = true;

  public VolumeState(Services services, VolumeId volume) {
    this.services = services;
    epoch = Epoch.begin(services, volume, services.lease().connection());
  }

  /** Covers the file's row, its buffered writes, and for a directory its listing. */
  static int slotOfInode(long number) {
    return slot(number, -1);
  }

  /** Covers all of a file's chunks at once. */
  static int slotOfLayout(long number) {
    return slot(number, -2);
  }

  static int slotOfXattrs(long number) {
    return slot(number, -3);
  }

  static int slotOfChunk(long number, long index) {
    return slot(number, index);
  }

  static int slotOfEntry(long directory, Name name) {
    return slot(directory, name.hashCode());
  }

  private static int slot(long first, long second) {
    long mixed = (first * 0x9e3779b97f4a7c15L + second) * 0xbf58476d1ce4e5b9L;
    return (int) (mixed >>> 40) & (SLOTS - 1);
  }

  long version() {
    return version;
  }

  boolean isUnchanged(int slot, long since) {
    return stamps.get(slot) <= since;
  }

  public LogRow tip() {
    return tip;
  }

  public VolumePolicy policy() {
    return policy;
  }

  public void setPolicy(VolumePolicy value) {
    policy = value;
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
    return tip.usedBytes() + growth;
  }

  /** Is exact only for the writer. */
  public Room room() {
    return policy.roomBeyond(usedBytes(), tip.usedFiles());
  }

  public Traffic traffic() {
    return traffic;
  }

  public Epoch epoch() {
    return epoch;
  }

  public Map<Long, Buffered> buffer() {
    return Collections.unmodifiableMap(buffer);
  }

  public @Nullable DirtyFile dirty(long number) {
    Buffered buffered = buffer.get(number);
    return buffered == null ? null : buffered.file();
  }

  /** Tells whether the state must be checked against the log before it is used. */
  public boolean isInDoubt() {
    return inDoubt || epoch.connection() != services.lease().connection();
  }

  public void doubt() {
    inDoubt = true;
  }

  /** Tells whether the volume has been deleted, or belongs to another server. */
  public boolean isGone() {
    return gone;
  }

  /** Fills the caches while nothing is being published. */
  synchronized void fill(Runnable action) {
    action.run();
  }

  /** Waits a little for a commit that the database shows already. Returns whether it came. */
  synchronized boolean awaitPosition(long position, Duration limit) {
    long deadline = services.ticker().read() + limit.toNanos();
    try {
      for (long left = limit.toNanos();
          tip.position() < position && left > 0;
          left = deadline - services.ticker().read()) {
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

  /** Shows a draft to readers, given the log's last row now that it is stored. */
  public synchronized void publish(Draft draft, LogRow last) {
    long next = version + 1;
    stamp(draft, next);
    VolumeCaches caches = epoch.caches();
    publishEntries(draft, caches);
    draft
        .inodes()
        .forEach(
            (number, edit) -> {
              if (edit.after() == null) {
                caches.removeInode(number);
              } else {
                caches.putInode(edit.after());
              }
            });
    draft
        .extents()
        .forEachChunk(
            (key, edit) -> {
              Inode file = draft.storedInode(key.inode());
              if (file != null) {
                caches.putChunk(file, key.index(), edit.after());
              }
            });
    draft
        .xattrEdits()
        .forEach((number, edit) -> caches.putXattrs(number, requireNonNull(edit.after())));
    draft.dirtyFiles().forEach((number, file) -> setBuffered(number, file.orElse(null)));
    advance(last, next);
  }

  /** Shows readers what SQL transactions have changed, all at once. */
  public synchronized void publish(Touched touched) {
    long next = version + 1;
    for (long number : touched.inodes().keySet()) {
      stamps.set(slotOfInode(number), next);
      stamps.set(slotOfLayout(number), next);
      stamps.set(slotOfXattrs(number), next);
    }
    touched.entries().keySet().forEach(k -> stamps.set(slotOfEntry(k.directory(), k.name()), next));
    VolumeCaches caches = epoch.caches();
    touched
        .entries()
        .forEach(
            (key, entry) ->
                caches.updateDirectory(
                    key.directory(), known -> known.put(key.name(), entry.orElse(null))));
    touched
        .inodes()
        .forEach(
            (number, inode) -> {
              inode.ifPresentOrElse(caches::putInode, () -> caches.removeInode(number));
              caches.putXattrs(number, Xattrs.NONE);
              rebase(number, inode.orElse(null));
            });
    advance(touched.last(), next);
  }

  /**
   * Starts a new epoch with empty caches.
   *
   * @param stored the present rows of the files that keep their buffered writes
   */
  public synchronized void restart(LogRow last, Epoch newEpoch, Map<Long, Inode> stored) {
    long next = version + 1;
    stampAll(next);
    epoch = newEpoch;
    List.copyOf(buffer.keySet()).forEach(number -> rebase(number, stored.get(number)));
    advance(last, next);
    inDoubt = false;
  }

  public synchronized void markGone() {
    gone = true;
    inDoubt = true;
    stampAll(version + 1); // A reader must not take the empty buffer for a flushed one.
    dropBuffer();
  }

  private void advance(LogRow last, long next) {
    traffic.deleted.add(Math.max(0, tip.usedBytes() - last.usedBytes()));
    tip = last;
    version = next;
    notifyAll();
  }

  private void stampAll(long next) {
    for (int slot = 0; slot < SLOTS; slot++) {
      stamps.set(slot, next);
    }
  }

  private void stamp(Draft draft, long next) {
    draft
        .inodes()
        .forEach(
            (number, edit) -> {
              stamps.set(slotOfInode(number), next);
              Inode before = edit.before();
              Inode after = edit.after();
              if (before != null && (after == null || after.layout() != before.layout())) {
                stamps.set(slotOfLayout(number), next);
              }
            });
    draft.xattrEdits().keySet().forEach(number -> stamps.set(slotOfXattrs(number), next));
    draft.dirtyFiles().keySet().forEach(number -> stamps.set(slotOfInode(number), next));
    draft.entries().keySet().forEach(k -> stamps.set(slotOfEntry(k.directory(), k.name()), next));
    draft.extents().forEachChunk((k, edit) -> stamps.set(slotOfChunk(k.inode(), k.index()), next));
  }

  private static void publishEntries(Draft draft, VolumeCaches caches) {
    Set<Long> seen = new HashSet<>();
    draft
        .entries()
        .forEach(
            (key, edit) -> {
              Inode before = requireNonNull(draft.inodes().get(key.directory())).before();
              boolean firstEntry =
                  seen.add(key.directory()) && (before == null || before.entries() == 0);
              caches.updateDirectory(
                  key.directory(),
                  directory -> {
                    if (firstEntry) {
                      directory.addPage(0, new EntryPage(List.of(), true));
                    }
                    directory.put(key.name(), edit.after());
                  });
            });
  }

  private void rebase(long number, @Nullable Inode stored) {
    DirtyFile dirty = dirty(number);
    if (dirty != null) {
      setBuffered(number, dirty.over(stored, services.settings().clock().instant()));
    }
  }

  private void dropBuffer() {
    List.copyOf(buffer.keySet()).forEach(number -> setBuffered(number, null));
  }

  @SuppressWarnings("NonAtomicVolatileUpdate") // Only publications write.
  private void setBuffered(long number, @Nullable DirtyFile file) {
    Buffered old = buffer.get(number);
    growth += DirtyFile.growthOf(file) - DirtyFile.growthOf(old == null ? null : old.file());
    long change = old == null ? 0 : -old.file().weight();
    if (file == null) {
      buffer.remove(number);
    } else {
      buffer.put(number, new Buffered(file, old == null ? services.ticker().read() : old.since()));
      change += file.weight();
    }
    services.buffered().addAndGet(change);
  }
}
